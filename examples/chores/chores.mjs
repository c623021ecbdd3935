// Six everyday chores, written as the steps that a model would take in one MCP conversation in search mode.
//   call(tool, input)        calls a listed tool, and returns the text of its result.
//   find(tool, ...queries)   tries each query in turn, until a search result includes that tool.
// test/chores.test.ts provides both functions. It fails a step that uses a name which no earlier result has shown.

const labelLateIssues = {
  title: 'label issues',
  request: `In the Gitea repository tester/shop, some open issues mention an order, as in "order 1234". Put the label
    late on those whose order is late in the database.`,
  async perform({ call, find }) {
    await find('gitea__issueListIssues', 'list issues in a repository');
    await find('gitea__issueAddLabel', 'add a label to an issue');
    await find('db_schema', 'list database tables and columns');
    await find('db_query', 'run a SQL query');
    await call('tools_read', { name: 'db_schema', arguments: { filter: 'order' } });
    return call('tools_run', {
      code: `
        const { rows } = await tools.db_query({ query: "SELECT id FROM orders WHERE status = 'late'" });
        const late = new Set(rows.map((row) => row.id));
        const issues = [];
        for (let page = 1; ; page++) {
          const { body } = await tools.gitea__issueListIssues({ owner: 'tester', repo: 'shop', state: 'open', page });
          if (body.length === 0) break;
          issues.push(...body);
        }
        const ordersIn = ({ title, body }) => [...(title + ' ' + body).matchAll(/order (\\d+)/gi)];
        const numbers = issues
          .filter((issue) => ordersIn(issue).some(([, id]) => late.has(Number(id))))
          .map((issue) => issue.number);
        for (const index of numbers) {
          await tools.gitea__issueAddLabel({ owner: 'tester', repo: 'shop', index, labels: ['late'] });
        }
        return numbers;`,
    });
  },
};

const creditCustomer = {
  title: 'credit a customer',
  request: `Work out the credit for the order in issue 7, by the file policies/late-orders.md. Add the comment "We have
    credited you" with the amount, and close the issue.`,
  async perform({ call, find }) {
    await find('gitea__issueGetIssue', 'get an issue');
    await find('files__read_text_file', 'read a file');
    await find('gitea__issueCreateComment', 'comment on an issue', 'create an issue comment');
    await find('gitea__issueEditIssue', 'close an issue', 'edit an issue');
    const issue = await call('tools_read', {
      name: 'gitea__issueGetIssue',
      arguments: { owner: 'tester', repo: 'shop', index: 7 },
    });
    const [, order] = /order (\d+)/.exec(issue);
    const facts = await call('tools_runReadOnly', {
      code: `return Promise.all([
        tools.files__read_text_file({ path: 'policies/late-orders.md' }),
        tools.db_query({
          query: 'SELECT * FROM orders JOIN customers ON customers.id = customer_id WHERE orders.id = ${order}',
        }),
      ]);`,
    });
    const [policy, { rows }] = JSON.parse(facts);
    const [, percent] = new RegExp(`${rows[0].tier}: (\\d+)%`).exec(JSON.stringify(policy));
    return call('tools_run', {
      code: `
        const amount = (Math.round(${rows[0].total_cents} * ${percent} / 100) / 100).toFixed(2);
        const body = 'We have credited you ' + amount;
        await tools.gitea__issueCreateComment({ owner: 'tester', repo: 'shop', index: 7, body });
        await tools.gitea__issueEditIssue({ owner: 'tester', repo: 'shop', index: 7, state: 'closed' });
        return amount;`,
    });
  },
};

const openPullRequest = {
  title: 'open a pull request',
  request: `In that repository, set cutoff_hour to 16 in config/shipping.yaml, on a new branch later-cutoff. Open a pull
    request to main, called "Ship until 16:00".`,
  async perform({ call, find }) {
    await find('gitea__repoGetContents', 'get file contents from a repository');
    await find('gitea__repoUpdateFile', 'update a file in a repository');
    await find('gitea__repoCreatePullRequest', 'create a pull request');
    await call('tools_read', {
      name: 'gitea__repoGetContents',
      arguments: { owner: 'tester', repo: 'shop', filepath: 'config/shipping.yaml' },
    });
    return call('tools_run', {
      code: `
        const filepath = 'config/shipping.yaml';
        const { body } = await tools.gitea__repoGetContents({ owner: 'tester', repo: 'shop', filepath });
        const content = btoa(atob(body.content).replace(/^(cutoff_hour:).*/m, '$1 16'));
        const [branch, title] = ['later-cutoff', 'Ship until 16:00'];
        await tools.gitea__repoUpdateFile({
          owner: 'tester', repo: 'shop', filepath, sha: body.sha, content, new_branch: branch, message: title,
        });
        await tools.gitea__repoCreatePullRequest({ owner: 'tester', repo: 'shop', head: branch, base: 'main', title });
        return new TextDecoder().decode(Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0)));`,
    });
  },
};

const mapTable = {
  title: 'map a table to its entity',
  request: 'Which JPA entity does the table order_lines belong to, and which field holds each of its columns?',
  async perform({ call, find }) {
    await find('find_shop_classes', 'find the JPA entity for a table');
    await find('get_shop_class_schema', 'fields of a Java class');
    const found = await call('tools_read', { name: 'find_shop_classes', arguments: { query: 'order_lines' } });
    const [{ className }] = JSON.parse(found).classes;
    const schemas = await call('tools_read', {
      name: 'get_shop_class_schema',
      arguments: { classNames: [className], methods: false },
    });
    const stored = JSON.parse(schemas)[className].fields.filter((field) => !field.transient);
    return { className, fields: Object.fromEntries(stored.map(({ name, column }) => [column ?? name, name])) };
  },
};

const exportOrders = {
  title: 'export to CSV',
  request: "Export the orders of March 2026 to the file march.csv, with the id, the customer's name and total_cents.",
  async perform({ call, find }) {
    await find('files__write_file', 'write a file');
    return call('tools_run', {
      code: `
        const { rows } = await tools.db_query({
          query: \`SELECT orders.id, name, total_cents FROM orders JOIN customers ON customers.id = customer_id
            WHERE placed_on BETWEEN '2026-03-01' AND '2026-03-31' ORDER BY orders.id\`,
        });
        const cell = (value) => (/[",\\n]/.test(value) ? '"' + value.replaceAll('"', '""') + '"' : value);
        const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((row) => row.map(cell).join(',') + '\\n');
        await tools.files__write_file({ path: 'march.csv', content: lines.join('') });
        return rows.length;`,
    });
  },
};

const noteWhoChanged = {
  title: 'find a change in git',
  request: `Who last changed free_shipping_from in the git repository at ./pricing? Save a note about that setting, which
    says "Changed by" with the person and the commit.`,
  async perform({ call, find }) {
    await find('git__git_log', 'git log');
    await find('git__git_show', 'show a git commit');
    await find('notes__create_entities', 'save a note', 'create an entity in the knowledge graph');
    const commit = await call('tools_runReadOnly', {
      code: `
        const log = await tools.git__git_log({ repo_path: './pricing', max_count: 100 });
        for (const revision of log.match(/\\b[0-9a-f]{40}\\b/g)) {
          const commit = await tools.git__git_show({ repo_path: './pricing', revision });
          if (/^\\+.*free_shipping_from/m.test(commit)) return commit;
        }`,
    });
    const [, hash, author] = /([0-9a-f]{40}).*?Author: (.+?) </s.exec(commit);
    const note = { name: 'free_shipping_from', entityType: 'setting', observations: [`Changed by ${author}, ${hash}`] };
    return call('tools_call', { name: 'notes__create_entities', arguments: { entities: [note] } });
  },
};

export const chores = [labelLateIssues, creditCustomer, openPullRequest, mapTable, exportOrders, noteWhoChanged];
