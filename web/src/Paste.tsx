// A box for a plan, with its operator tree and lineage. The text is never put in the address.

import { useCallback, useMemo, useState } from "react";
import { LocalSource } from "./data/local";
import { postPlan } from "./data/remote";
import { Explorer } from "./Explorer";
import { go, type Route } from "./route";
import { Tree } from "./ui/Code";
import { Problem } from "./ui/Problem";
import { capitalised, printable } from "./ui/text";
import { useAsync } from "./ui/useAsync";

export interface Draft {
  plan: string;
  schema: string;
}

export function Paste({ route, draft, setDraft }: { route: Route; draft: Draft; setDraft(draft: Draft): void }) {
  const { value: analysis, error } = useAsync(
    useCallback(async () => (draft.plan.trim() ? postPlan(draft) : undefined), [draft]),
    120,
  );
  const source = useMemo(() => analysis && new LocalSource(analysis.tables), [analysis]);
  const [saving, setSaving] = useState("");
  const edit = (changes: Partial<Draft>) => {
    setDraft({ ...draft, ...changes });
    setSaving("");
    go({ paste: true, indirect: route.indirect });
  };
  const save = (form: FormData) =>
    postPlan({ ...draft, job: String(form.get("job")), store: true }).then(
      () => setSaving("Added to the graph."),
      (error: Error) => setSaving(capitalised(error.message)),
    );
  const box = { spellCheck: false, wrap: "off" };
  return (
    <div className="paste">
      <div className="editor">
        <label htmlFor="plan">Plan</label>
        <textarea
          {...box}
          id="plan"
          placeholder="The output of EXPLAIN from Spark, Hive or Flink"
          value={draft.plan}
          onChange={(event) => edit({ plan: event.target.value })}
        />
        <details>
          <summary>DDL of the tables (optional)</summary>
          <textarea
            {...box}
            aria-label="DDL"
            placeholder="CREATE TABLE …"
            value={draft.schema}
            onChange={(event) => edit({ schema: event.target.value })}
          />
        </details>
        {analysis && (
          <>
            {analysis.warnings.map((warning) => (
              <p key={warning} className="gap">
                {capitalised(printable(warning))}
              </p>
            ))}
            <h3>Operator tree</h3>
            <Tree text={analysis.tree} />
            <form action={save}>
              <input name="job" aria-label="Job name" placeholder="Job name" required />
              <button type="submit" className="button">
                Add to the graph
              </button>
              <output>{saving}</output>
            </form>
          </>
        )}
      </div>
      {source && <Explorer key={analysis?.tree} source={source} route={route} />}
      {error && <Problem error={error} />}
      {!source && !error && (
        <div className="notice">
          <h2>Paste a plan</h2>
          <p>Its operator tree and column lineage appear at once. Nothing is stored unless you add it to the graph.</p>
        </div>
      )}
    </div>
  );
}
