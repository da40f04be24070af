/**
 * Jobs across machines, on BullMQ. The campaign stays with `explore`, which takes each batch's result once and in
 * order. So a job may safely be done twice, and one that a dead worker or a restarted server loses is sent again.
 */

import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { safeParse } from "valibot";
import { InputError } from "../../syntax/diagnostic.js";
import type { Executor, Job } from "../campaign/jobs.js";
import { type CheckConfig, type Compiler, compilersIn } from "../check/config.js";
import type { Answer } from "./campaign-worker.js";
import { resultOf, workerPool } from "./pool.js";
import { configSchema } from "./schemas.js";
import type { Probe } from "./tools.js";
import { versioned, withOwnCompilers } from "./worker-policy.js";

const protocol = 2;
const queueName = `fenceline-${protocol}`;
/** A job whose worker has been silent for this long goes to another. */
const lockMilliseconds = 4000;
/** A server that accepts a connection and then says nothing counts as absent after this long. */
const greetingSeconds = 5;
const pollMilliseconds = { least: 10, most: 250 };

interface Message {
  readonly config: CheckConfig;
  /** Of each of its compilers, where the campaign runs. */
  readonly versions: readonly string[];
  /** JSON in which a BigInt is `{"bits": "12"}`. */
  readonly job: string;
}

const encode = (job: Job): string =>
  JSON.stringify(job, (_, value) => (typeof value === "bigint" ? { bits: value.toString() } : value));
const decode = (text: string): Job =>
  JSON.parse(text, (_, value) => (typeof value?.bits === "string" ? BigInt(value.bits) : value));

type Notify = (line: string) => void;

/** A server that is not there at the start is bad usage. One that goes away later is waited for. */
async function connect(url: string, notify: Notify): Promise<Redis> {
  if (!URL.canParse(url) || !/^rediss?:$/.test(new URL(url).protocol))
    throw new InputError(undefined, "--queue takes a URL such as redis://localhost:6379");
  const { host } = new URL(url);
  const connection = new Redis(url, {
    maxRetriesPerRequest: null,
    lazyConnect: true,
    disconnectTimeout: 100,
    retryStrategy: (times) => Math.min(100 * times, 1000),
  });
  let cause = "it closed the connection";
  connection.on("error", (error) => {
    cause = error.message || String((error as NodeJS.ErrnoException).code);
  });
  const silence = pause(1000 * greetingSeconds, undefined, { ref: false }).then(() => {
    cause = `no answer in ${greetingSeconds} seconds`;
    return false;
  });
  if (
    !(await Promise.race([
      connection.connect().then(
        () => true,
        () => false,
      ),
      silence,
    ]))
  ) {
    connection.disconnect();
    throw new InputError(undefined, `cannot reach the queue at ${host}: ${cause}`, {
      help: "start a Redis server there; Debian's package is redis-server",
    });
  }
  let isDown = false;
  connection.on("reconnecting", () => {
    if (!isDown) notify(`The queue at ${host} is away; waiting for it.`);
    isDown = true;
  });
  connection.on("ready", () => {
    isDown = false;
  });
  return connection;
}

const ignore = (): void => {};

export async function queueExecutor(
  url: string,
  config: CheckConfig,
  jobs: number,
  notify: Notify,
  toolAt?: Probe,
): Promise<Executor> {
  const versions = compilersIn(config.loweringSource).map((compiler) => versioned(compiler, toolAt).version);
  const connection = await connect(url, notify);
  const queue = new Queue<Message, Answer>(queueName, { connection }).on("error", ignore);
  const unfinished = new Set<string>();
  let isClosed = false;
  // The campaign's clock must run even if this is never answered.
  queue
    .getWorkersCount()
    .then((count) => count === 0 && !isClosed && notify("Waiting for a worker: fenceline worker --queue URL"), ignore);

  /** The answer, if it has come. A job that the server does not know is sent, for the first time or again. */
  const poll = async (jobId: string, job: Job): Promise<Answer | Error | undefined> => {
    const found = await queue.getJob(jobId);
    if (!found) {
      // A shrink holds up the whole campaign, so it goes to the front. What a killed campaign leaves behind expires.
      const expiry = { age: 3600 };
      await queue.add(
        job.kind,
        { config, versions, job: encode(job) },
        { jobId, lifo: job.kind === "shrink", attempts: 2, removeOnComplete: expiry, removeOnFail: expiry },
      );
    }
    if (!found?.finishedOn) return undefined;
    await found.remove();
    return found.returnvalue ?? new Error(`a worker failed: ${found.failedReason}`);
  };

  return {
    window: Math.max(16, 4 * jobs),
    perform: async (job) => {
      const jobId = randomUUID();
      unfinished.add(jobId);
      for (let wait = pollMilliseconds.least; !isClosed; wait = Math.min(1.5 * wait, pollMilliseconds.most)) {
        // A command that a restart cuts off is simply asked again.
        const answer = await poll(jobId, job).catch(ignore);
        if (answer) unfinished.delete(jobId);
        if (answer instanceof Error) throw answer;
        if (answer) return resultOf(answer);
        await pause(wait);
      }
      throw new Error("the campaign has ended");
    },
    close: async () => {
      isClosed = true;
      const removals = Promise.allSettled([...unfinished].map((jobId) => queue.remove(jobId)));
      await Promise.race([removals, pause(1000, undefined, { ref: false })]);
      connection.disconnect();
    },
  };
}

/** Takes jobs until the function that it gives is called. */
export async function serveQueue(
  url: string,
  compilers: readonly Compiler[],
  jobs: number,
  notify: Notify,
): Promise<() => Promise<void>> {
  const own = compilers.map((compiler) => versioned(compiler));
  const connection = await connect(url, notify);
  // The work is on other threads, so that this one is free to renew the jobs' locks.
  const pool = workerPool(jobs, compilers.length > 0);
  const perform = async ({ data }: { readonly data: Message }): Promise<Answer> => {
    const sent = safeParse(configSchema, data.config);
    const config = sent.success ? withOwnCompilers(sent.output, data.versions, own) : "a worker cannot read the job";
    return typeof config === "string"
      ? { refusal: config }
      : pool.run({ config: JSON.stringify(config), job: decode(data.job) });
  };
  const worker = new Worker<Message, Answer>(queueName, perform, {
    connection,
    concurrency: 2 * jobs,
    lockDuration: lockMilliseconds,
    stalledInterval: lockMilliseconds / 2,
    maxStalledCount: 100,
    runRetryDelay: 500,
  }).on("error", ignore);
  await worker.waitUntilReady();
  return async () => {
    await Promise.race([worker.close(true), pause(1000, undefined, { ref: false })]);
    connection.disconnect();
    await pool.destroy();
  };
}
