// Profiles one benchmark with V8's own profiler, for `iron explain`.

import fs from "node:fs";
import inspector from "node:inspector/promises";
import path from "node:path";

const PERIOD_MICROSECONDS = 250;

// V8's names for the time in which no JavaScript ran.
const NOT_CODE = ["(root)", "(program)", "(idle)"];

/** @param {import("node:inspector").Runtime.CallFrame} frame @returns {string} A name with no path or line. */
function nameOf({ functionName, url }) {
  const name = functionName || "(anonymous)";
  return url ? `${path.parse(url).name}.${name}` : name;
}

/**
 * Writes the CPU cost of each stack above the plugin's own frames to `file`.
 * @param {() => Promise<number>} run Gives the number of calls that it made.
 * @param {string} plugin The URL of the module that calls the benchmark.
 * @param {string} file
 */
export async function profile(run, plugin, file) {
  const session = new inspector.Session();
  session.connect();
  await session.post("Profiler.enable");
  await session.post("Profiler.setSamplingInterval", { interval: PERIOD_MICROSECONDS });
  await session.post("Profiler.start");
  const start = process.cpuUsage();
  const iterations = await run();
  const { user, system } = process.cpuUsage(start);
  const { nodes } = (await session.post("Profiler.stop")).profile;
  session.disconnect();

  const byId = new Map(nodes.map((node) => [node.id, node]));
  /** @type {[string[], number][]} */
  const hits = [];
  /** @param {(typeof nodes)[number] | undefined} node @param {string[]} callers */
  const visit = (node, callers) => {
    if (!node) return;
    const { callFrame, hitCount, children } = node;
    const isOwn = [plugin, import.meta.url].includes(callFrame.url) || NOT_CODE.includes(callFrame.functionName);
    if (callFrame.url.startsWith("node:inspector")) return;
    const stack = isOwn ? [] : [...callers, nameOf(callFrame)];
    if (hitCount) hits.push([stack, hitCount]);
    for (const id of children ?? []) visit(byId.get(id), stack);
  };
  visit(nodes[0], []);
  // V8 samples by the wall clock, which would count the other side's turns on a shared core.
  const nanos = ((user + system) * 1000) / hits.reduce((sum, [, count]) => sum + count, 0);
  const stacks = hits.map(([stack, count]) => [stack, count * nanos]);
  fs.writeFileSync(file, JSON.stringify({ iterations, stacks }));
}
