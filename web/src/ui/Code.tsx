import { printable } from "./text";

// Each group's name is a class in styles/panel.css.
const SQL =
  /(?<literal>'(?:[^'\\]|\\.)*'|\b\d+(?:\.\d+)?\b)|(?<keyword>\b(?:case|when|then|else|end|and|or|not|is|null|in|like|as|over|partition by|order by|distinct|between|desc)\b)|(?<call>\b\w+(?=\())/gi;
const TREE =
  /(?<faint>^From line .*|^Before optimisation:|^[ │├└─]+| {2}\[[^[\n]*line \d+[^[\n]*\]$)|(?<restored>restored: .*)|(?<doubt>(?<=^[ │]*)[a-z-]+: .*)|(?<operator>(?<=^|─ |subquery: )[A-Z][a-z]+)/gm;

function Coloured({ text, pattern }: { text: string; pattern: RegExp }) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    const [name] = Object.entries(match.groups ?? {}).find(([, value]) => value !== undefined) ?? [];
    parts.push(
      text.slice(end, match.index),
      <span key={match.index} className={name}>
        {match[0]}
      </span>,
    );
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

export function Sql({ text }: { text: string }) {
  return (
    <code className="sql">
      <Coloured text={printable(text)} pattern={SQL} />
    </code>
  );
}

/** The output of `unplan tree`. */
export function Tree({ text }: { text: string }) {
  return (
    <pre className="tree">
      <Coloured text={text} pattern={TREE} />
    </pre>
  );
}
