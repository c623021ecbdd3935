import type { MessagePort } from 'node:worker_threads';
import { JSException, type JSValueHandle, MAX_STACK_SIZE, QuickJS, type QuickJSOptions } from 'quickjs-wasi';
import { messageOf } from '../../core/errors.js';
import { MAX_MESSAGE_BYTES } from '../../core/json.js';
import { dataOf } from './data.js';
import { type Guest, setUpGuest } from './guest.js';
import type { Answer, End, Failure, Start } from './messages.js';
import { compileScript, SCRIPT_NAME } from './source.js';
import { URL_CLASSES, urlStep } from './url.js';

const MAX_IN_FLIGHT = 16;
const MAX_LOG_LENGTH = 32 * 1024;
const MAX_FAILURE_LENGTH = 8 * 1024;
const MAX_NAME_LENGTH = 1000;
/** A VM's memory is freed only by garbage collection, which never runs on an idle thread. Larger threads are ended. */
const SPENT_FROM_BYTES = 64 * 2 ** 20;
const LINE_IN_STACK = new RegExp(`\\b${SCRIPT_NAME}:(\\d+)(?::(\\d+))?`);

export type Engine = Pick<QuickJSOptions, 'wasm' | 'extensions'>;

let guestBytecode: Uint8Array | undefined;

/** One run of one script, with its limits. */
export class Sandbox {
  #vm!: QuickJS;
  #guest: JSValueHandle | undefined;
  #urlClasses: JSValueHandle | undefined;
  /** Requests waiting to be sent. Their inputs stay in the VM, so that they count towards its memory limit. */
  readonly #queued: { id: number; tool: string | undefined; input: JSValueHandle }[] = [];
  /** The length of each input, by its request's id. */
  readonly #inFlight = new Map<number, number>();
  #lengthInFlight = 0;
  #calls = 0;
  /** Unhandled rejections, by promise identity. Holding each promise stops its identity from being reused. */
  readonly #uncaught = new Map<number, [reason: JSValueHandle, promise: JSValueHandle]>();
  readonly #logs: string[] = [];
  #logLength = 0;
  #busyMs = 0;
  #busySince = 0;
  /** A fatal failure, such as an exceeded limit, that the script cannot catch. */
  #fatal: Failure | undefined;
  #isOver = false;
  /** Integer literals in the code that JavaScript rounds: a pattern for the rounded value, and the original digits. */
  readonly #rounded: [RegExp, string][];

  constructor(
    private readonly script: Start,
    private readonly stopFlag: Int32Array,
    private readonly port: MessagePort,
  ) {
    const literals = new Set(script.code.match(/(?<![\w.'"`])[1-9]\d{15,19}(?![\w.'"`])/g));
    this.#rounded = [...literals]
      .filter((digits) => String(Number(digits)) !== digits)
      .map((digits) => [new RegExp(`(?<!\\d)${Number(digits)}(?!\\d)`), digits]);
  }

  async start(engine: Engine): Promise<void> {
    const vm = await QuickJS.create({
      ...engine,
      memoryLimit: this.script.memory * 2 ** 20,
      maxStackSize: MAX_STACK_SIZE,
      timezoneOffset: 0,
      interruptHandler: () => this.#mustEnd(),
      onUnhandledRejection: (promise: JSValueHandle, reason: JSValueHandle, isHandled: boolean) => {
        for (const held of this.#uncaught.get(promise.identity) ?? []) held.dispose();
        if (isHandled) this.#uncaught.delete(promise.identity);
        else this.#uncaught.set(promise.identity, [reason.dup(), promise.dup()]);
      },
    });
    this.#vm = vm;
    this.#step(() => {
      guestBytecode ??= vm.compile(`(${setUpGuest})`, 'sandbox');
      this.#guest = vm.callFunction(vm.evalBytecode(guestBytecode), vm.undefined, this.#host());
      this.#ask('start', vm.evalBytecode(compileScript(vm, this.script.code)));
    });
  }

  answer(answer: Answer): void {
    this.#step(() => {
      const vm = this.#vm;
      this.#lengthInFlight -= this.#inFlight.get(answer.id) ?? 0;
      this.#inFlight.delete(answer.id);
      const { form, body, mark } = dataOf(answer);
      const values = [vm.newNumber(answer.id), vm.newString(form), vm.newString(body), vm.newString(mark)];
      this.#ask('answer', ...values);
      for (const value of values) value.dispose();
    });
  }

  stop(): void {
    if (this.#guest) this.#step(() => {});
  }

  #host(): JSValueHandle {
    const vm = this.#vm;
    const host = vm.newObject();
    const offer = (name: string, run: (...values: JSValueHandle[]) => JSValueHandle | undefined): void =>
      vm.setProp(
        host,
        name,
        vm.newFunction(name, (...values) => run(...values) ?? vm.undefined),
      );
    offer('request', (id, tool, input) => this.#request(id.toNumber(), tool, input));
    offer('log', (line) => this.#log(line));
    offer('urlStep', (json) => vm.newString(urlStep(json.toString())));
    offer('loadUrl', () => {
      this.#urlClasses ??= vm.callFunction(vm.evalCode(URL_CLASSES, 'sandbox'), vm.undefined, host.getProp('urlStep'));
      return this.#urlClasses;
    });
    return host;
  }

  #request(id: number, name: JSValueHandle, input: JSValueHandle): undefined {
    const { calls } = this.script;
    if (++this.#calls > calls) this.#refuse(`The script exceeded the limit of ${calls} calls. Do less in one script.`);
    if (input.length > MAX_MESSAGE_BYTES) this.#refuse("A call's arguments are over the limit of 16 MiB.");
    const text = this.#rounded.length > 0 ? input.toString() : '';
    const digits = this.#rounded.find(([rounded]) => rounded.test(text))?.[1];
    if (digits) this.#refuse(`JavaScript rounds the number ${digits}. Write it as ${digits}n.`);
    if (this.#fatal) return;
    const tool = name.isUndefined ? undefined : name.toString().slice(0, MAX_NAME_LENGTH);
    this.#queued.push({ id, tool, input: input.dup() });
  }

  #refuse(message: string): void {
    if (this.#fatal) return;
    const stack = this.#vm.evalCode('new Error().stack', 'sandbox').toString();
    this.#fatal = { message, line: lineIn(stack) };
  }

  #log(line: JSValueHandle): undefined {
    if (this.#logLength > MAX_LOG_LENGTH) return;
    const text = line.toString();
    this.#logLength += text.length + 1;
    this.#logs.push(this.#logLength > MAX_LOG_LENGTH ? 'The rest of the logs is over the limit of 32 KiB.' : text);
  }

  #mustEnd(): boolean {
    const { timeout } = this.script;
    if (Atomics.load(this.stopFlag, 0) === 1) this.#fatal ??= { message: 'The script was stopped.' };
    // The call's deadline pauses while a question is open, so CPU time needs a separate limit.
    else if (this.#busyMs + performance.now() - this.#busySince > timeout + 1000) {
      this.#fatal ??= { message: `The script exceeded the limit of ${timeout / 1000} s of computing time.` };
    }
    return this.#fatal !== undefined;
  }

  #ask(name: keyof Guest, ...values: JSValueHandle[]): JSValueHandle {
    const vm = this.#vm;
    return (this.#guest as JSValueHandle).getProp(name).consume((run) => vm.callFunction(run, vm.undefined, ...values));
  }

  /** Runs `work` and all pending jobs. It then sends the script's requests, or ends the script. */
  #step(work: () => void): void {
    if (this.#isOver) return;
    this.#busySince = performance.now();
    try {
      work();
      while (!this.#fatal && this.#vm.executePendingJobs(1000) > 0) this.#mustEnd();
      if (this.#mustEnd()) return this.#end({ failure: this.#fatal });
      // Calls that were not awaited still finish, unless the script has failed.
      const isWaiting = this.#queued.length + this.#inFlight.size > 0;
      if (!isWaiting || this.#ask('failed').consume((failed) => failed.toBoolean())) return this.#end(this.#result());
      this.#send();
      this.#busyMs += performance.now() - this.#busySince;
    } catch (thrown) {
      this.#end({ failure: this.#failureOf(thrown), isSpent: !(thrown instanceof JSException || hasPlace(thrown)) });
    }
  }

  #send(): void {
    while (this.#inFlight.size < MAX_IN_FLIGHT && this.#lengthInFlight < MAX_MESSAGE_BYTES) {
      const next = this.#queued.shift();
      if (!next) return;
      const input = next.input.consume((json) => json.toString());
      this.#inFlight.set(next.id, input.length);
      this.#lengthInFlight += input.length;
      this.port.postMessage({ type: 'request', id: next.id, tool: next.tool, input });
    }
  }

  #result(): Pick<End, 'json' | 'failure'> {
    const json = this.#ask('result');
    const [uncaught] = this.#uncaught.values();
    if (uncaught) return { failure: this.#describe(uncaught[0]) };
    if (json.isUndefined) return { failure: { message: 'The script waits for a promise that nothing will settle.' } };
    if (json.length <= MAX_MESSAGE_BYTES) return { json: json.toString() };
    return { failure: { message: 'The return value is over the limit of 16 MiB. Return less.' } };
  }

  #failureOf(thrown: unknown): Failure {
    if (hasPlace(thrown)) return { message: `SyntaxError: ${thrown.message}`, line: thrown.loc.line };
    if (!(thrown instanceof JSException)) return this.#fatal ?? this.#readable(messageOf(thrown));
    if (this.#fatal) return { ...this.#fatal, line: this.#fatal.line ?? lineIn(thrown.stack) };
    try {
      if (thrown.name !== 'InternalError') return this.#describe(thrown.handle);
    } catch {
      // The VM has no memory left to describe the error.
    }
    return this.#readable(`${thrown.name}: ${thrown.message}`, thrown.stack);
  }

  #describe(thrown: JSValueHandle): Failure {
    const { message, stack } = JSON.parse(this.#ask('describe', thrown).toString());
    return this.#readable(String(message), stack);
  }

  #readable(message: string, stack?: string): Failure {
    const line = lineIn(stack);
    if (/^InternalError: out of memory|malloc failed/.test(message)) {
      return { message: `The script exceeded the limit of ${this.script.memory} MiB of memory.`, line };
    }
    const column = Number(LINE_IN_STACK.exec(String(stack))?.[2]) || undefined;
    return { message: message.slice(0, MAX_FAILURE_LENGTH), line, column };
  }

  #end(ending: Pick<End, 'json' | 'failure' | 'isSpent'>): void {
    this.#isOver = true;
    const isSpent = ending.isSpent || this.#vm.getLinearMemorySize() > SPENT_FROM_BYTES;
    this.port.postMessage({ type: 'end', ...ending, logs: this.#logs, isSpent });
    this.#vm.dispose();
  }
}

/** Whether it is a syntax error from Sucrase. */
function hasPlace(thrown: unknown): thrown is SyntaxError & { loc: { line: number } } {
  return thrown instanceof SyntaxError && 'loc' in thrown;
}

function lineIn(stack: unknown): number | undefined {
  return Number(LINE_IN_STACK.exec(String(stack))?.[1]) || undefined;
}
