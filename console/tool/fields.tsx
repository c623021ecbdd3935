import { useId, useRef } from 'preact/hooks';
import { asText } from '../format';
import { stringify } from '../json';
import type { Schema } from '../types';
import { type Draft, type Group, itemsOf, memberOf, NULL, newGroup, pathTo, variantsOf } from './draft';
import { type Shape, shapeOf } from './shape';

interface Editing<Value = Draft> {
  root: Schema;
  shape: Shape;
  path: string;
  draft: Value;
  onChange: (draft: Draft) => void;
}

/** Ignores Enter without Shift, so that it doesn't add an unnoticed line break or run the tool. */
function ignoreEnter(event: KeyboardEvent): void {
  const addsLine = event.shiftKey && event.target instanceof HTMLTextAreaElement;
  if (event.key === 'Enter' && !event.isComposing && !addsLine) event.preventDefault();
}

function Control({ id, shape, draft, onChange }: Editing<string> & { id: string }) {
  const onInput = (event: Event): void => onChange((event.target as HTMLInputElement).value);
  const shared = { id, value: draft, onInput, 'aria-describedby': shape.schema.description && `${id}-about` };
  const placeholder = shape.schema.default === undefined ? '' : asText(shape.schema.default);
  if (shape.kind === 'choice') {
    return (
      <select {...shared}>
        <option value="">{placeholder ? `Default (${placeholder})` : 'Not set'}</option>
        {shape.choices.map((choice) => (
          <option key={stringify(choice)} value={stringify(choice)}>
            {asText(choice)}
          </option>
        ))}
      </select>
    );
  }
  const typed = { ...shared, onKeyDown: ignoreEnter, spellcheck: false, autocomplete: 'off' };
  // A native number field changes with the mouse wheel, rounds long numbers and drops commas.
  if (shape.kind === 'number') return <input {...typed} type="text" placeholder={placeholder} />;
  return <textarea {...typed} rows={1} placeholder={placeholder || (shape.kind === 'text' ? '' : 'JSON')} />;
}

function Action({ label, path, onClick }: { label: string; path: string; onClick: () => void }) {
  return (
    <button type="button" aria-label={`${label} ${path}`} onClick={onClick}>
      {label}
    </button>
  );
}

function Items({ root, shape, path, draft, onChange }: Editing<Draft[]>) {
  const item = shapeOf(itemsOf(shape), root);
  return draft.map((value, index) => (
    <Field
      key={index}
      {...{ root, shape: item, path: `${path}[${index}]`, draft: value }}
      onChange={(changed) => onChange(draft.with(index, changed))}
      onRemove={() => onChange(draft.toSpliced(index, 1))}
    />
  ));
}

function Members({ root, shape, path, draft, onChange }: Editing<Group>) {
  const variants = variantsOf(shape);
  const variant = variants[draft.variant];
  // The JSON view can add members that the schema doesn't name. Show them, because they will be sent.
  const names = [...new Set([...Object.keys(variant?.properties ?? {}), ...draft.members.keys()])];
  return (
    <>
      {variants.length > 1 && (
        <label class="field">
          Variant{path && ` of ${path}`}
          <select
            value={draft.variant}
            onInput={(event) => onChange(newGroup(shape, Number(event.currentTarget.value), draft))}
          >
            {variants.map(({ title }, index) => (
              <option key={title} value={index}>
                {title}
              </option>
            ))}
          </select>
        </label>
      )}
      {!path && names.length === 0 && <p class="muted">There is nothing to fill in.</p>}
      <div class="fields">
        {names.map((name) => (
          <Field
            key={name}
            root={root}
            shape={shapeOf(memberOf(variant, name), root)}
            path={pathTo(path, name)}
            required={variant?.required.includes(name)}
            draft={draft.members.get(name) ?? ''}
            onChange={(changed) => onChange({ ...draft, members: new Map(draft.members).set(name, changed) })}
          />
        ))}
      </div>
    </>
  );
}

const startOf = (shape: Shape): Draft => (shape.kind === 'group' ? newGroup(shape) : '');

function Field({ required, onRemove, ...editing }: Editing & { required?: boolean; onRemove?: () => void }) {
  const { root, shape, path, draft, onChange } = editing;
  const id = useId();
  const box = useRef<HTMLFieldSetElement>(null);
  const title = (
    <>
      <span class="mono">{path}</span>{' '}
      <span class="muted">
        {shape.label}
        {required && ' · required'}
      </span>
    </>
  );
  const about = shape.schema.description && (
    <small class="muted" id={`${id}-about`}>
      {shape.schema.description}
    </small>
  );
  if (typeof draft === 'string' && shape.kind !== 'list' && shape.kind !== 'group') {
    return (
      <div class="field">
        <label for={id}>{title}</label>
        <div class="control">
          <Control {...editing} id={id} draft={draft} />
          {onRemove && <Action label="Remove" path={path} onClick={onRemove} />}
        </div>
        {about}
      </div>
    );
  }

  /** Moves the focus to the fieldset, because the pressed button is about to disappear. */
  function replace(next: Draft): void {
    box.current?.focus();
    onChange(next);
  }
  const items = Array.isArray(draft) ? draft : [];
  // A nested object is expanded only on request, because a schema can be recursive.
  return (
    <fieldset class="nested" ref={box} tabIndex={-1}>
      <legend>{title}</legend>
      {about}
      {typeof draft === 'string' ? (
        draft && <code>{draft}</code>
      ) : Array.isArray(draft) ? (
        draft.length > 0 ? (
          <Items {...editing} draft={draft} />
        ) : (
          <code>[]</code>
        )
      ) : (
        <Members {...editing} draft={draft} />
      )}
      <div class="row">
        {shape.kind === 'list' && (
          <button
            type="button"
            aria-label={`Add item to ${path}`}
            onClick={() => onChange([...items, startOf(shapeOf(shape.items, root))])}
          >
            Add item
          </button>
        )}
        {shape.kind === 'group' && typeof draft === 'string' && (
          <Action label="Fill in" path={path} onClick={() => replace(startOf(shape))} />
        )}
        {shape.nullable && draft !== NULL && <Action label="Set to null" path={path} onClick={() => replace(NULL)} />}
        {(onRemove || draft !== '') && <Action label="Remove" path={path} onClick={onRemove ?? (() => replace(''))} />}
      </div>
    </fieldset>
  );
}

export function Fields({ schema, draft, onChange }: { schema: Schema; draft: Draft; onChange: Editing['onChange'] }) {
  if (typeof draft === 'string' || Array.isArray(draft)) return null;
  return <Members root={schema} shape={shapeOf(schema, schema)} path="" draft={draft} onChange={onChange} />;
}
