/** The examples that `fenceline view` opens with no file. */
import { fileURLToPath } from "node:url";
import { bundled, readSource } from "../../src/explorer/node/files.js";
import type { SourceText } from "../../src/syntax/diagnostic.js";
import type { MachineChoice } from "../../src/targets/hardware.js";
import type { Case } from "../case.js";
import type { Example } from "../page/protocol.js";

function example(path: string): SourceText {
  const { text } = readSource(fileURLToPath(new URL(`../examples/${path}`, bundled("page.js"))));
  return { file: path.replace(/.*\//, ""), text };
}

const litmus = (path: string): Case => ({ language: "litmus", source: example(path) });

function inC(path: string, defines: readonly string[] = []): Case {
  const source = example(path);
  return { language: "c", source, written: { source, defines } };
}

/** The assembly beside each program is what that compiler makes of it. */
function miscompiled(path: string, by: string, machine: MachineChoice): Case {
  const sources = [example(`gallery/${path.replace(/.*\/|\.ll$/g, "")}.s`)];
  return { language: "ir", source: example(path), machine, lowering: { kind: "assembly", by, sources } };
}

type Entry = readonly [id: string, title: string, says: string, Case];

const classics = (): Entry[] => [
  [
    "sb",
    "Store buffering on x86",
    "Both threads can miss the other's store, which still waits in a buffer.",
    litmus("store-buffering.litmus"),
  ],
  [
    "mp",
    "Message passing on AArch64",
    "Without a release and an acquire, a reader sees the flag and then the old data.",
    litmus("gallery/message-passing.litmus"),
  ],
  [
    "lb",
    "Load buffering on RISC-V",
    "Each thread can read what the other has not written yet.",
    litmus("gallery/load-buffering.litmus"),
  ],
  [
    "iriw",
    "Independent reads on POWER",
    "Two readers disagree on the order of two writes, even across lwsync.",
    litmus("gallery/independent-reads.litmus"),
  ],
  [
    "table",
    "A correct lowering",
    "Release and acquire by the built-in table. Take a barrier out of its code, and check again.",
    { language: "ir", source: example("message-passing.ll"), machine: { target: "armv7" }, lowering: "armv7" },
  ],
];

const lockFree = (): Entry[] => [
  [
    "lock",
    "A spin lock that does not acquire",
    "The lock is taken by a relaxed exchange, so the counter races. Mend it in the editor.",
    inC("spin-lock.c"),
  ],
  [
    "ring",
    "A ring that frees a slot too early",
    "The consumer's relaxed store lets the producer overwrite a message that is still being read.",
    inC("ring.c", ["BROKEN"]),
  ],
];

const bugs = (): Entry[] => [
  [
    "dead-exchange",
    "LLVM 16: an exchange that escapes its fence",
    "On AArch64 an unused result goes to the zero register, and dmb ishld does not order that read.",
    miscompiled("dead-exchange.ll", "llc-16 -O2", { target: "aarch64", features: "+lse" }),
  ],
  [
    "idle-update",
    "LLVM 22: an update that disappears",
    "On x86-64 an unused or of 0 becomes no instruction, so a store can pass it.",
    miscompiled("gallery/idle-update.ll", "llc-22 -O2", { target: "x86_64" }),
  ],
  [
    "wide-load",
    "LLVM 22: a 128-bit load that passes a store",
    "With LSE2 a seq_cst load is ldp and a later barrier, which an earlier stlr does not hold back.",
    miscompiled("gallery/wide-load.ll", "llc-22 -O2", { target: "aarch64", features: "+lse,+lse2" }),
  ],
];

export const gallery = (): Example[] =>
  Object.entries({ "Classic tests": classics(), "Lock-free C": lockFree(), "Real compiler bugs": bugs() }).flatMap(
    ([group, entries]) =>
      entries.map(([id, title, says, own]) => ({ id, group, title, says, case: { ...own, title } })),
  );
