/** `fenceline view`: serves the examples, a program's page, a finding or a report to this machine alone. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, dirname, extname, join, sep } from "node:path";
import type { Explored } from "../../../viz/case.js";
import { exploredFinding } from "../../../viz/node/files.js";
import { gallery } from "../../../viz/node/gallery.js";
import { galleryPage, renderExplored } from "../../../viz/node/render.js";
import { campaignIndex, qualificationIndex } from "../../../viz/node/reports.js";
import { checkOrRun } from "../../explorer/check/node/request.js";
import { runLitmus } from "../../explorer/litmus/run.js";
import { readCampaign, readFinding } from "../../explorer/node/campaign-folder.js";
import { onFile, readSource } from "../../explorer/node/files.js";
import { isLocked } from "../../explorer/node/folder-lock.js";
import { readQualification } from "../../explorer/qualify/node/state.js";
import { InputError } from "../../syntax/diagnostic.js";
import { readLitmus } from "../../syntax/litmus/read.js";
import { Exit } from "../exit.js";
import { loweringOptionsOf, programAt } from "../library-options.js";
import { limitsOf, type Options } from "../options.js";
import { print } from "../print/output.js";

const loopback = "127.0.0.1";
const types: Readonly<Record<string, string>> = { ".html": "text/html", ".svg": "image/svg+xml" };

type Answer = readonly [status: number, type: string, body: string | Buffer];

interface Site {
  /** A report is made anew for each request, since its campaign may be running. */
  readonly front: () => Promise<string>;
  /** The real path of the folder whose files may be served too. */
  readonly folder?: string;
}

async function exploredFile(file: string, options: Options): Promise<Explored> {
  const limits = limitsOf(options);
  if (!/\.(ll|bc|c|cc|cpp|cxx|c\+\+|rs)$|^-$/i.test(file)) {
    const asked = { model: options.model, unroll: options.unroll, limits };
    return { litmus: runLitmus(readLitmus(readSource(file, limits), limits), asked), ...asked };
  }
  return checkOrRun(programAt(file, options), await loweringOptionsOf(options));
}

const fixed = (page: string): Site => ({ front: async () => page });

/** A folder that cannot be read is refused before anything is served. */
async function reporting(folder: string, pageOf: (isRunning: boolean) => string): Promise<Site> {
  const front = async (): Promise<string> => pageOf(await isLocked(folder));
  await front();
  return { front, folder: realpathSync(folder) };
}

async function siteOf(path: string | undefined, options: Options): Promise<Site> {
  if (path === undefined) return fixed(galleryPage(gallery()));
  const isFolder = path !== "-" && onFile(path, "read", () => statSync(path)).isDirectory();
  const folder = isFolder ? path : dirname(path);
  const holds = (name: string): boolean => (isFolder ? existsSync(join(path, name)) : basename(path) === name);
  // A folder may have had both, and its index is that of the later.
  const [state] = ["campaign.json", "qualification.json"]
    .filter(holds)
    .sort((a, b) => statSync(join(folder, b)).mtimeMs - statSync(join(folder, a)).mtimeMs);
  if (state === "campaign.json")
    return reporting(folder, (isRunning) => campaignIndex(folder, readCampaign(folder), isRunning));
  if (state) return reporting(folder, (isRunning) => qualificationIndex(folder, readQualification(folder), isRunning));
  if (holds("finding.json")) return fixed(renderExplored(exploredFinding(readFinding(folder)), "html"));
  if (!isFolder) return fixed(renderExplored(await exploredFile(path, options), "html"));
  throw new InputError(undefined, `${path} holds neither a finding nor a campaign`, {
    help: "give a program, or a folder that fenceline explore or qualify wrote",
  });
}

/** The file that a path of the site names, unless it or a link on the way leads out of the folder. */
function fileAt({ folder }: Site, path: string): { type: string; body: Buffer } | undefined {
  if (!folder) return undefined;
  try {
    const file = realpathSync(join(folder, decodeURIComponent(path)));
    const isServed = file.startsWith(folder + sep) && statSync(file).isFile();
    return isServed ? { type: types[extname(file)] ?? "text/plain", body: readFileSync(file) } : undefined;
  } catch {
    return undefined;
  }
}

async function answer(site: Site, { headers, method, url = "/" }: IncomingMessage): Promise<Answer> {
  // Another site can point its own name at this address, and then read the answer as its own.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(headers.host ?? "")) return [403, "text/plain", "unknown host\n"];
  if (method !== "GET" && method !== "HEAD") return [405, "text/plain", "only GET is allowed\n"];
  const [path] = url.split("?");
  if (path === "/" || path === "/index.html") return [200, "text/html", await site.front()];
  const file = fileAt(site, path);
  return file ? [200, file.type, file.body] : [404, "text/plain", "not found\n"];
}

/** Where there is no browser to start, the address that is printed is enough. */
function openInBrowser(address: string): void {
  const opener = process.platform === "darwin" ? "open" : process.platform === "win32" ? "explorer" : "xdg-open";
  spawn(opener, [address], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

export async function view([path]: string[], options: Options): Promise<Exit> {
  const site = await siteOf(path, options);
  const server = createServer(async (request, response) => {
    const [status, type, body] = await answer(site, request).catch(
      (error): Answer => [500, "text/plain", `${error.message}\n`],
    );
    response.writeHead(status, {
      "Content-Type": `${type}; charset=utf-8`,
      "X-Content-Type-Options": "nosniff",
      "Cache-Control": "no-store",
    });
    response.end(body);
  });
  await once(server.listen(options.port ?? 0, loopback), "listening").catch((error) =>
    onFile(`port ${options.port}`, "listen on", () => {
      throw error;
    }),
  );
  const address = `http://${loopback}:${(server.address() as AddressInfo).port}/`;
  const stopped = Promise.race(["SIGINT", "SIGTERM"].map((signal) => once(process, signal)));
  print(`Showing ${path ?? "the examples"} at ${address} until Ctrl-C.`);
  if (process.stdout.isTTY) openInBrowser(address);
  await stopped;
  server.close().closeAllConnections();
  return Exit.ok;
}
