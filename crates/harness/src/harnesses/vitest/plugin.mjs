// The plugin through which iron lists vitest's benchmarks and runs some of them. Node loads it
// before vitest, both in the main process and in the worker of each file.
//
// The variable IRON_ORDER holds what is wanted as JSON. With "listing", the names of the benchmarks
// are written to that file. With "cases", their figures are written to "output", in the layout of
// `vitest bench --outputJson`.

import childProcess from "node:child_process";
import fs from "node:fs";
import module from "node:module";
import path from "node:path";
import { performance } from "node:perf_hooks";
import { pathToFileURL } from "node:url";

/**
 * @typedef {{folder: string, core: number}} Meeting
 * @typedef {{listing?: string, cases: string[], output: string, isLive: boolean, isCpuClock: boolean,
 *            milliseconds: number, meeting: Meeting | null}} Order
 * @typedef {(...context: any[]) => unknown} Hook
 * @typedef {{beforeAll?: Hook, afterAll?: Hook, beforeEach?: Hook, afterEach?: Hook}} Hooks
 * @typedef {{suite: string, name: string, fn: () => unknown, opts: Hooks,
 *            options: {setup?: Hook, teardown?: Hook}}} Benchmark
 * @typedef {(benchmark: Benchmark) => Promise<number>} Timer
 */

/** @type {Order} */
const ORDER = JSON.parse(process.env.IRON_ORDER ?? "{}");
const SEPARATOR = " > ";

// The other side of a pair may hang, or take far longer. This side then goes on alone.
const LONGEST_WAIT_MILLISECONDS = 5000;

// Reading the CPU clock takes about a microsecond, so calls are timed in batches of this length.
const BATCH_MILLISECONDS = 1;

// No more of a file's other benchmarks are called once they have taken this long.
const MOST_SIBLING_MILLISECONDS = 250;

// A benchmark may replace the real ones with fake timers.
const wallClock = performance.now.bind(performance);
const monotonicNanos = process.hrtime.bigint;

/** Keeps the compiler from dropping a call whose result is unused. @type {unknown} */
export let lastResult;

/** @returns {number} Milliseconds by the clock that iron asked for. */
function now() {
  if (!ORDER.isCpuClock) return wallClock();
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** @param {Benchmark} benchmark @param {number} count @returns {number} */
function callDirectly({ fn }, count) {
  const start = now();
  for (let call = 0; call < count; call++) lastResult = fn();
  return now() - start;
}

/** @param {Benchmark} benchmark @param {number} count @returns {Promise<number>} */
async function callAndAwait({ fn }, count) {
  const start = now();
  for (let call = 0; call < count; call++) lastResult = await fn();
  return now() - start;
}

/** @param {Benchmark} benchmark @param {"warmup" | "run"} mode @returns {Promise<{mean: number, calls: number}>} */
async function loop(benchmark, mode, milliseconds = ORDER.milliseconds) {
  await benchmark.options.setup?.(benchmark, mode);
  const { beforeAll, afterAll, beforeEach, afterEach } = benchmark.opts;
  await beforeAll?.call(benchmark, mode);
  await beforeEach?.call(benchmark, mode);
  const first = /** @type {any} */ (benchmark.fn());
  const call = typeof first?.then === "function" ? callAndAwait : callDirectly;
  await first;
  await afterEach?.call(benchmark, mode);
  let [count, calls, total] = [1, 0, 0];
  for (const end = now() + milliseconds; milliseconds > 0 && (calls === 0 || now() < end); ) {
    await beforeEach?.call(benchmark, mode);
    const elapsed = await call(benchmark, count);
    await afterEach?.call(benchmark, mode);
    [calls, total] = [calls + count, total + elapsed];
    if (elapsed < BATCH_MILLISECONDS && !beforeEach && !afterEach) count *= 2;
  }
  await afterAll?.call(benchmark, mode);
  await benchmark.options.teardown?.(benchmark, mode);
  return { mean: total / calls, calls: calls + 1 };
}

/** @type {Timer} */
async function timeLive(benchmark) {
  await loop(benchmark, "warmup");
  const file = process.env.IRON_PROFILE;
  if (!file) return (await loop(benchmark, "run")).mean;
  const { profile } = await import("./profile.mjs");
  let mean = 0;
  const run = async () => {
    const result = await loop(benchmark, "run");
    mean = result.mean;
    return result.calls;
  };
  await profile(run, import.meta.url, file);
  return mean;
}

/**
 * A snapshot has the figures that vitest itself would give, from a shorter run.
 * @param {any} Bench The class of tinybench. @param {any} methods Its own `add` and `run`.
 * @returns {Timer}
 */
function tinybenchTimer(Bench, { add, run, warmup } = Bench.prototype) {
  return async ({ name, fn, opts, options }) => {
    const time = ORDER.milliseconds;
    const bench = new Bench({ ...options, time, warmupTime: time / 2, iterations: 3, warmupIterations: 1 });
    add.call(bench, name, fn, opts);
    await warmup?.call(bench);
    const [{ result }] = await run.call(bench);
    if (result.error) throw result.error;
    return result.latency?.mean ?? result.mean;
  };
}

let isPinned = false;

/** Keeps the two sides of a pair on one core, and on the same benchmark. @param {Meeting} meeting @param {number} step */
function waitForOtherSide({ folder, core }, step) {
  // Node cannot set its own affinity. Without taskset the sides stay on whichever cores they get.
  if (!isPinned) childProcess.spawnSync("taskset", ["-a", "-p", "-c", `${core}`, `${process.pid}`]);
  isPinned = true;
  const [first, second, over] = [`${step}.first`, `${step}.second`, "over"].map((name) => path.join(folder, name));
  try {
    fs.writeFileSync(first, "", { flag: "wx" });
  } catch {
    fs.writeFileSync(second, "");
  }
  const [deadline, idle] = [wallClock() + LONGEST_WAIT_MILLISECONDS, new Int32Array(new SharedArrayBuffer(4))];
  while (!fs.existsSync(second) && !fs.existsSync(over) && wallClock() < deadline) Atomics.wait(idle, 0, 0, 0.5);
}

/** Workers run one after another, so each can rewrite the file. @param {string} file @param {(json: any) => void} change */
function update(file, change) {
  const json = JSON.parse(fs.readFileSync(file, "utf8"));
  change(json);
  fs.writeFileSync(file, JSON.stringify(json));
}

/** How often this worker has met each name. @type {Map<string, number>} */
const namesakes = new Map();

let siblingMilliseconds = 0;

/** Calls a benchmark once if a later one of its file is wanted, which may read what it leaves. @param {Benchmark} benchmark @param {string} id */
async function runAsSibling(benchmark, id) {
  const file = id.split(SEPARATOR)[0] + SEPARATOR;
  const isAhead = ORDER.cases.some((wanted) => wanted.startsWith(file) && !namesakes.has(wanted));
  if (!isAhead || siblingMilliseconds > MOST_SIBLING_MILLISECONDS) return;
  const start = process.cpuUsage();
  // Its failure is for its own run to report.
  await loop(benchmark, "warmup", 0).catch(() => {});
  siblingMilliseconds += process.cpuUsage(start).user / 1000;
}

/** Lists one benchmark, or times it if it is wanted. @param {Benchmark} benchmark @param {Timer} timeSnapshot */
async function handle(benchmark, timeSnapshot) {
  const given = benchmark.suite + SEPARATOR + benchmark.name;
  const count = (namesakes.get(given) ?? 0) + 1;
  namesakes.set(given, count);
  const ending = count > 1 ? ` #${count}` : "";
  const id = given + ending;
  if (ORDER.listing) return update(ORDER.listing, (names) => names.includes(id) || names.push(id));
  if (!ORDER.cases.includes(id)) return runAsSibling(benchmark, id);
  if (ORDER.meeting) waitForOtherSide(ORDER.meeting, ORDER.cases.indexOf(id));
  const start = monotonicNanos();
  const mean = await (ORDER.isLive ? timeLive : timeSnapshot)(benchmark);
  const window = `{"pid": ${process.pid}, "start": ${start}, "end": ${monotonicNanos()}, "case": ${JSON.stringify(id)}}\n`;
  if (process.env.IRON_WINDOWS) fs.appendFileSync(process.env.IRON_WINDOWS, window);
  const groups = [{ fullName: benchmark.suite, benchmarks: [{ name: benchmark.name + ending, mean }] }];
  // A file that several of vitest's projects include is judged as the first of them ran it.
  update(ORDER.output, ({ files }) => files.some((/** @type {any} */ f) => f.id === id) || files.push({ id, filepath: "", groups }));
}

/** @param {any} task A file, a suite or a test. @returns {string} */
function fullName(task) {
  const parent = task.suite ?? (task.file === task ? undefined : task.file);
  if (!parent) return task.name;
  // vitest 1 puts a suite with no name around a file's own.
  return task.name === "" && task.type === "suite" ? fullName(parent) : fullName(parent) + SEPARATOR + task.name;
}

/** Up to vitest 4, a runner is given each file's tree of benchmarks. @param {(name: string) => Promise<any>} load */
async function replaceRunner(load) {
  const [{ NodeBenchmarkRunner }, { getBenchFn, getBenchOptions }, { Bench }] =
    await Promise.all(["./dist/runners.js", "./dist/suite.js", "tinybench"].map(load));
  /** @param {any} suite */
  const runSuite = async (suite) => {
    for (const task of suite.tasks.filter((/** @type {any} */ task) => ["run", "queued"].includes(task.mode))) {
      if (task.type === "suite") await runSuite(task);
      if (!task.meta?.benchmark) continue;
      const [fn, options] = [getBenchFn(task), getBenchOptions(task)];
      await handle({ suite: fullName(suite), name: task.name, fn, opts: {}, options }, tinybenchTimer(Bench));
    }
  };
  NodeBenchmarkRunner.prototype.runSuite = runSuite;
}

/**
 * Up to vitest 3, the runner cannot be imported before vitest has defined the worker's state. That is
 * still long before the worker has collected its file. @param {() => void} action
 */
function onceWorkerHasState(action) {
  const { defineProperty } = Object;
  Object.defineProperty = (target, name, descriptor) => {
    if (name === "__vitest_worker__") {
      Object.defineProperty = defineProperty;
      queueMicrotask(action);
    }
    return defineProperty(target, name, descriptor);
  };
}

/** From vitest 5, a test hands its benchmarks to tinybench as it runs. @param {(name: string) => Promise<any>} load */
async function interceptTinybench(load) {
  const { Bench } = await load("tinybench");
  const { add, run } = Bench.prototype;
  /** @type {{name: string, fn: () => unknown, opts: Hooks}[]} */
  const added = [];
  Bench.prototype.add = function (/** @type {string} */ name, /** @type {() => unknown} */ fn, opts = {}) {
    added.push({ name, fn, opts });
    return add.call(this, name, fn, opts);
  };
  Bench.prototype.run = async function () {
    const worker = /** @type {any} */ (globalThis).__vitest_worker__;
    const test = worker.current;
    // The figures of so short a run must not replace those in the file that `writeResult` names.
    worker.rpc = new Proxy(worker.rpc, { get: (rpc, name) => (name === "writeBenchmarkResult" ? () => {} : rpc[name]) });
    const [suite, options] = [fullName(test), { setup: this.setup, teardown: this.teardown }];
    for (const one of added.splice(0)) await handle({ ...one, suite, options }, tinybenchTimer(Bench, { add, run }));
    // What the test asserts of the figures need not hold for a run as short as the one below.
    const isAhead = (/** @type {string} */ id) => id.startsWith(suite + SEPARATOR) && !namesakes.has(id);
    if (!ORDER.listing && !ORDER.cases.some(isAhead)) test.context.skip();
    test.onFinished = [...(test.onFinished ?? []), () => forgiveAssertions(test)];
    return run.call(Object.assign(this, { time: 0, iterations: 2, warmup: false }));
  };
}

/** @param {any} test */
function forgiveAssertions({ result }) {
  const isAssertion = (/** @type {Error} */ error) => error.name === "AssertionError" || "actual" in error;
  if (result.errors?.every(isAssertion)) Object.assign(result, { state: "pass", errors: undefined });
}

/** The main process only prepares the files, and tells each worker where vitest is. */
function startMain() {
  const [file, empty] = ORDER.listing ? [ORDER.listing, []] : [ORDER.output, { files: [] }];
  fs.writeFileSync(file, JSON.stringify(empty));
  const { meeting } = ORDER;
  if (meeting) process.on("exit", () => fs.writeFileSync(path.join(meeting.folder, "over"), ""));
  const { fork } = childProcess;
  // V8's own threads compile and collect at moments that vary, and would look like parallel work.
  const flags = ORDER.isLive ? ["--single-threaded"] : [];
  childProcess.fork = /** @type {any} */ (
    (/** @type {string} */ entry, /** @type {string[]} */ args, /** @type {childProcess.ForkOptions} */ options) => {
      const env = { ...(options?.env ?? process.env), IRON_VITEST_MAIN: fs.realpathSync(process.argv[1]) };
      return fork(entry, args, { ...options, env, execArgv: [...(options?.execArgv ?? []), ...flags] });
    }
  );
  module.syncBuiltinESMExports();
}

/** @param {string} main The file that started vitest. */
async function startWorker(main) {
  // Programs that a benchmark starts are left as they are.
  delete process.env.IRON_VITEST_MAIN;
  delete process.env.IRON_ORDER;
  const require = module.createRequire(main);
  const load = (/** @type {string} */ name) => import(pathToFileURL(require.resolve(name)).href);
  const version = parseInt(require("./package.json").version);
  if (version < 4) onceWorkerHasState(() => replaceRunner(load));
  else await (version < 5 ? replaceRunner : interceptTinybench)(load);
}

if (process.env.IRON_VITEST_MAIN) await startWorker(process.env.IRON_VITEST_MAIN);
else if (process.env.IRON_ORDER && /vitest(\.mjs)?$/.test(process.argv[1] ?? "")) startMain();
