/**
 * Keeps two campaigns of one machine out of one folder. The lock is a local socket named after the folder, so the
 * system frees it however its holder ends, where a lock file would outlive a kill.
 */
import { once } from "node:events";
import { mkdirSync, rmSync, statSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError } from "../../syntax/diagnostic.js";
import { onFile } from "./files.js";

function answers(address: string): Promise<boolean> {
  const client = connect(address);
  return once(client, "connect").then(
    () => Boolean(client.destroy()),
    () => false,
  );
}

/** Only Linux and Windows have sockets with no file. Elsewhere a file that nobody listens at is a dead holder's. */
async function addressOf(name: string): Promise<string> {
  if (process.platform === "linux") return `\0${name}`;
  if (process.platform === "win32") return `\\\\.\\pipe\\${name}`;
  const file = join(tmpdir(), name);
  if (!(await answers(file))) rmSync(file, { force: true });
  return file;
}

function addressFor(folder: string): Promise<string> {
  const { dev, ino } = onFile(folder, "read", () => statSync(folder, { bigint: true }));
  return addressOf(`fenceline-${dev}-${ino}`);
}

/** Whether a campaign is running in the folder. */
export const isLocked = async (folder: string): Promise<boolean> => answers(await addressFor(folder));

/** Makes the folder if need be, and gives the function that frees it. */
export async function lockFolder(folder: string): Promise<() => void> {
  onFile(folder, "write", () => mkdirSync(folder, { recursive: true }));
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen({ path: await addressFor(folder), exclusive: true }), "listening").catch((error) => {
    // A sandbox that allows no sockets gets no lock.
    if (error.code !== "EADDRINUSE") return;
    throw new InputError(undefined, `another campaign is running in ${folder}`, {
      help: "wait for it, or give another --out",
    });
  });
  return () => server.close();
}
