import type { JSX } from "preact";
import type { Finding, Report } from "../data";
import { capitalised, count, counted, duration, percent } from "../format";
import { Card, WithCode } from "../parts/Layout";
import { link } from "../route";

function evidenceLink({ layer, subject }: Finding, report: Report): [string, string] {
  const [, noun, number] = /^(frame|invocation) (\d+)$/.exec(subject ?? "") ?? [];
  if (layer !== "storage" && noun && number)
    return [link(layer, { [noun]: number }), `Go to ${subject}`];
  if (layer === "storage" && report.files.rows.some((row) => row.file === subject))
    return [link(layer, { file: subject ?? "" }), "Go to the file"];
  const { designs, invocations } = report.fabric;
  const design = designs.findIndex(
    ({ kernel, elements }) => kernel === subject || elements.some(({ name }) => name === subject),
  );
  const run = layer === "fabric" && invocations.find((one) => one.design === design);
  return [link(layer, run ? { invocation: run.invocation } : {}), `Go to the ${layer} view`];
}

function Stake({ finding: { cost, share, layer } }: { finding: Finding }) {
  if (cost === null || share === null)
    return (
      <div class="stake">
        <span class="tag bad">Fault</span>
      </div>
    );
  return (
    <div class="stake">
      <b>{percent(share)}</b>
      <span class="meter">
        <i style={{ width: `${100 * share}%` }} />
      </span>
      <small>up to {layer === "fabric" ? counted(cost, "cycle") : duration(cost)}</small>
    </div>
  );
}

export function Findings({ report }: { report: Report }): JSX.Element {
  const { findings } = report.info;
  return (
    <Card
      title="Findings"
      note={
        findings.some(({ cost }) => cost !== null) &&
        "In order of what mending each could save at most, as a share of the run. They may overlap."
      }
    >
      {findings.length === 0 && (
        <p>
          <span class="tag good">None</span> No rule found a fault, or a loss worth mending.
        </p>
      )}
      <ol class="findings">
        {findings.map((finding) => {
          const [, claim, evidence] = /^(.*?\.) ((?:The \w+|It) is .*)$/s.exec(finding.text) ?? [];
          const [href, label] = evidenceLink(finding, report);
          const headline = (claim ?? finding.text).replace(/^\d+(?= )/, (n) => count(Number(n)));
          return (
            <li data-id={finding.id}>
              <Stake finding={finding} />
              <div>
                <h3>{/^(the|transfers) /.test(headline) ? capitalised(headline) : headline}</h3>
                {evidence && <p class="evidence">{evidence}.</p>}
                {finding.site && (
                  <p class="evidence">
                    At <code>{finding.site}</code>
                  </p>
                )}
                <p class="advice">
                  <WithCode text={finding.advice} /> <a href={href}>{label}</a>
                </p>
              </div>
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
