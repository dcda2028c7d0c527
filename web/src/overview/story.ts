/** Where the time went, in plain sentences. */
import type { Info, Report } from "../data";
import { counted, duration, percent, shortened } from "../format";
import type { Part } from "../parts/Layout";

export function timeParts({ time, storage }: Info): Part[] {
  const parts = [
    { label: "Reading", tone: "read", value: storage.read_ns },
    { label: "Writing", tone: "write", value: storage.write_ns },
    {
      label: "Other storage calls",
      tone: "metadata",
      value: Math.max(0, time.io_ns - storage.read_ns - storage.write_ns),
    },
  ];
  if (time.cpu_ns === null || time.waiting_ns === null)
    return [...parts, { label: "All else", tone: "rest", value: time.all_ns - time.io_ns }];
  return [
    ...parts,
    { label: "On the CPU", tone: "frame", value: time.cpu_ns },
    { label: "Waiting", tone: "rest", value: time.waiting_ns },
    ...(time.queued_ns ? [{ label: "Queued for a CPU", tone: "wait", value: time.queued_ns }] : []),
  ];
}

function mostly(info: Info): string {
  const [read, write, other] = timeParts(info).map((part) => part.value / info.time.io_ns > 0.6);
  if (read || write) return `, mostly ${read ? "reading" : "writing"}`;
  return other ? ", mostly in calls that move no data" : "";
}

function storageStory({ info, jobs, axis }: Report): string {
  const { io_ns: io, cpu_ns: cpu, waiting_ns: waiting } = info.time;
  const whole = info.time.whole_ns ?? 0;
  const share = (time: number) => percent(time / (info.time.all_ns || 1));
  const length = jobs.length === 1 ? duration(axis.length_ns) : "";
  if (cpu !== null && waiting !== null) {
    const subject = length ? `The run took ${length}. Of its` : `Of these ${jobs.length} jobs’`;
    return `${subject} time, ${share(cpu)} was on the CPU, ${share(waiting)} waiting, and ${share(io)} in storage calls${mostly(info)}.`;
  }
  if (info.storage.calls === 0)
    return `No storage calls were recorded${length && ` in ${length}`}.`;
  if (io > whole) return `Storage calls took ${duration(io)} over all threads${mostly(info)}.`;
  const who = counted(axis.ranks, "process") + (length ? "" : ` in ${jobs.length} jobs`);
  const their = axis.ranks === 1 ? "its" : "their";
  return `${who} spent ${share(io)} of ${their} ${length || "time"} in I/O${mostly(info)}.`;
}

function acceleratorStory({ accelerator }: Info): string {
  const { frames, in_flight_ns: flight, kernels, uploads, downloads } = accelerator;
  if (flight === null) return `XRT captured ${counted(frames, "frame")}, with no times.`;
  const longest = kernels.length > 1 && kernels[0]?.total_ns ? kernels[0].kernel : "";
  return `The accelerator was busy for ${duration(flight)} with ${counted(frames, "frame")}${longest && `, longest with “${shortened(longest, 60)}”`}; transfers took ${duration(uploads.time_ns + downloads.time_ns)}.`;
}

function fabricStory({ info, fabric }: Report): string {
  const { cycles, invocations, kernels, failures } = info.fabric;
  const configuring = kernels.reduce((sum, kernel) => sum + kernel.config_cycles, 0);
  const ran = `The fabric ran ${counted(cycles, "cycle")}${invocations > 1 ? ` in ${counted(invocations, "invocation")}` : ""}${configuring ? `, ${percent(configuring / cycles)} of them to be configured` : ""}`;
  if (failures.length > 0)
    return `${ran}, and ${invocations > 1 ? `${failures.length} of those ` : ""}did not complete.`;
  const [only] = fabric.designs;
  return only && fabric.designs.length === 1
    ? `${ran}. Bottleneck: ${only.bottleneck}.`
    : `${ran}.`;
}

export function story(report: Report): string[] {
  const { info, jobs } = report;
  const sentences = [
    jobs.length > 0 && storageStory(report),
    info.accelerator.frames > 0 && acceleratorStory(info),
    info.fabric.invocations > 0 && fabricStory(report),
  ].filter((sentence) => sentence !== false);
  return sentences.length > 0 ? sentences : ["Nothing in this file could be read."];
}
