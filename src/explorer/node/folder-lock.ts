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

/** Only Linux and Windows have sockets with no file. Elsewhere a file that nobody listens at is a dead holder's. */
async function addressOf(name: string): Promise<string> {
  if (process.platform === "linux") return `\0${name}`;
  if (process.platform === "win32") return `\\\\.\\pipe\\${name}`;
  const file = join(tmpdir(), name);
  const client = connect(file);
  await once(client, "connect").then(
    () => client.destroy(),
    () => rmSync(file, { force: true }),
  );
  return file;
}

/** Makes the folder if need be, and gives the function that frees it. */
export async function lockFolder(folder: string): Promise<() => void> {
  const { dev, ino } = onFile(folder, "write", () => {
    mkdirSync(folder, { recursive: true });
    return statSync(folder, { bigint: true });
  });
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen({ path: await addressOf(`fenceline-${dev}-${ino}`), exclusive: true }), "listening").catch(
    (error) => {
      // A sandbox that allows no sockets gets no lock.
      if (error.code !== "EADDRINUSE") return;
      throw new InputError(undefined, `another campaign is running in ${folder}`, {
        help: "wait for it, or give another --out",
      });
    },
  );
  return () => server.close();
}
