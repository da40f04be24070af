/** Each check has a worker of its own, so one can be cancelled while the last result still answers. */
import type { Command, Reply } from "./protocol.js";

export class Checker {
  private readonly script: string;
  private checking: Worker | undefined;
  private serving: Worker | undefined;

  constructor(
    script: string,
    private readonly hear: (reply: Reply) => void,
  ) {
    this.script = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  }

  get isBusy(): boolean {
    return this.checking !== undefined;
  }

  check(command: Extract<Command, { type: "check" }>): void {
    this.cancel();
    const worker = new Worker(this.script);
    this.checking = worker;
    worker.onmessage = ({ data }: MessageEvent<Reply>): void => this.receive(worker, data);
    worker.onerror = ({ message = "the worker has stopped" }): void =>
      this.receive(worker, { type: "refusal", text: `internal error: ${message}`, cause: message });
    worker.postMessage(command);
  }

  cancel(): void {
    this.checking?.terminate();
    this.checking = undefined;
  }

  /** Drops the last result too. */
  close(): void {
    this.cancel();
    this.serving?.terminate();
    this.serving = undefined;
  }

  send(command: Command): void {
    this.serving?.postMessage(command);
  }

  private receive(worker: Worker, reply: Reply): void {
    if (worker === this.checking && reply.type === "refusal") this.cancel();
    else if (worker === this.checking) {
      this.serving?.terminate();
      [this.serving, this.checking] = [worker, undefined];
    } else if (worker !== this.serving) return;
    this.hear(reply);
  }
}
