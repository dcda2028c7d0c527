import type { JSX } from "preact";
import type { FileRow, Finding, Report } from "../data";
import { capitalised, count, counted, duration, percent } from "../format";
import { Card, WithCode } from "../parts/Layout";
import { Leads } from "../parts/Links";
import { link } from "../route";
import { leadsOf } from "./evidence";

const partsOf = ({ text }: Finding) =>
  /^(.*?\.) ((?:The \w+|It) is .*)$/s.exec(text)?.slice(1) ?? [];

export function claimOf(finding: Finding): string {
  const claim = (partsOf(finding)[0] ?? finding.text).replace(/^\d+(?= )/, (n) => count(Number(n)));
  return /^(the|transfers) /.test(claim) ? capitalised(claim) : claim;
}

function Mentions({ findings }: { findings: Finding[] }) {
  return (
    <>
      {findings.map((finding) => (
        <p class="advice">
          <a class="tag warn" href={link("overview")}>
            Finding
          </a>{" "}
          <b>{claimOf(finding)}</b> <WithCode text={finding.advice} />
        </p>
      ))}
    </>
  );
}

/** Those that count a file. */
export function FindingsOn({ report, row }: { report: Report; row: FileRow }): JSX.Element {
  const place = report.files.rows.indexOf(row);
  return (
    <Mentions
      findings={report.info.findings.filter(({ id }) => report.evidence[id]?.rows.includes(place))}
    />
  );
}

export function FindingsAt({ report, site }: { report: Report; site: string }): JSX.Element {
  return <Mentions findings={report.info.findings.filter((finding) => finding.site === site)} />;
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
          const [, evidence] = partsOf(finding);
          return (
            <li data-id={finding.id}>
              <Stake finding={finding} />
              <div>
                <h3>{claimOf(finding)}</h3>
                {evidence && <p class="evidence">{evidence}.</p>}
                {finding.site && (
                  <p class="evidence">
                    At <code>{finding.site}</code>
                  </p>
                )}
                <p class="advice">
                  <WithCode text={finding.advice} />
                </p>
                <Leads items={leadsOf(finding, report)} />
              </div>
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
