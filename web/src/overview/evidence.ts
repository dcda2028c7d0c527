/** Where each finding leads. */
import type { Finding, Report } from "../data";
import { counted } from "../format";
import type { Lead } from "../parts/Links";
import { fileChoices, fileLink, isDataset, rankLink, siteLink } from "../places";
import { link } from "../route";

function storageLeads({ id }: Finding, report: Report): (Lead | false)[] {
  const evidence = report.evidence[id];
  if (!evidence) return [];
  const row = evidence.worst;
  const total = evidence.rows.length + evidence.unlisted;
  const isOfDataset = !!row && isDataset(report, row.module);
  const which = `${total > 1 ? "the worst" : "the"} ${isOfDataset ? "dataset" : "file"}`;
  const finding = total > 1 ? id : undefined;
  return [
    !!row && [
      `Go to ${which}`,
      isOfDataset
        ? fileLink(report, row.file, row.module)
        : link("storage", { ...fileChoices(row), finding }),
    ],
    (total > 1 || (total > 0 && !row)) && [
      evidence.unlisted
        ? "All its files"
        : `All ${counted(total, isOfDataset ? "dataset" : "file")}`,
      link("storage", { module: row?.module, finding: id }),
    ],
    evidence.rank !== null && [
      report.jobs.some((job) => job.is_parallel)
        ? `Go to rank ${evidence.rank}`
        : "Go to the process",
      rankLink(evidence.job, evidence.rank),
    ],
    report.jobs.length > 1 && [`Go to job ${evidence.job}`, rankLink(evidence.job)],
  ];
}

function acceleratorLeads({ subject }: Finding, report: Report): Lead[] {
  const [, noun, number] = /^(frame|buffer) #?(\d+)$/.exec(subject ?? "") ?? [];
  if (noun) return [[`Go to ${subject}`, link("accelerator", { [noun]: number })]];
  return report.info.accelerator.kernels.some(({ title }) => title === subject)
    ? [["Go to the kernel", link("accelerator", { kernel: subject })]]
    : [];
}

function fabricLeads({ subject, text }: Finding, { fabric }: Report): Lead[] {
  const [, named] = /^invocation (\d+)$/.exec(subject ?? "") ?? [];
  if (named) return [[`Go to ${subject}`, link("fabric", { invocation: named })]];
  const [, cycle, invocation] = / at cycle (\d+)(?: of invocation (\d+))?$/.exec(text) ?? [];
  const isNamed = ({ name }: { name: string }) => name === subject;
  for (const [index, design] of fabric.designs.entries()) {
    const channel = design.channels.find(isNamed);
    const node =
      design.elements.find(isNamed) ?? design.elements[channel?.from ?? channel?.to ?? -1];
    const bus = design.buses.find(isNamed)?.name;
    const run = fabric.invocations.find((one) => one.design === index && one.playback);
    if (node ?? channel ?? bus ?? design.kernel === subject)
      return [
        [
          `Go to ${cycle ? `cycle ${cycle}` : subject}`,
          link("fabric", {
            invocation: invocation ?? run?.invocation,
            cycle,
            node: node?.name,
            bus,
          }),
        ],
      ];
  }
  return [];
}

export function leadsOf(finding: Finding, report: Report): Lead[] {
  const { layer, site } = finding;
  const finders = { storage: storageLeads, accelerator: acceleratorLeads, fabric: fabricLeads };
  const leads = finders[layer](finding, report).filter((lead) => lead !== false);
  if (leads.length === 0) leads.push([`Go to the ${layer} view`, link(layer)]);
  return site ? [...leads, ["Go to the line", siteLink(site)]] : leads;
}
