/** The entry of a thread that `crew.ts` starts. */
import { workerData } from "node:worker_threads";
import { hardwareOf } from "../../../targets/hardware.js";
import { sourceBehaviour } from "../behaviour.js";
import type { HelperTask } from "./crew.js";

const { program, machine, ...options }: HelperTask = workerData;
sourceBehaviour(program, { ...options, hardware: machine && hardwareOf(machine) });
