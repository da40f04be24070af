/** One result as the reader moves through it. It runs in the worker, and gives the page what to show. */
import { type Actor, createActor } from "xstate";
import { type Move, Walk } from "../../src/explorer/explain/walk.js";
import { drawExecution } from "../draw/execution.js";
import { drawInterleaving } from "../draw/interleaving.js";
import { drawStates } from "../draw/states.js";
import type { Figure } from "../draw/text.js";
import type { GraphView } from "../formats.js";
import {
  interleavingGraph,
  located,
  runOf,
  type Scene,
  sceneOfAnswer,
  sceneOfRun,
  sideFor,
  spaceOf,
} from "../graph.js";
import type { Row, ViewModel } from "../view-model.js";
import { choicesPanel, explanationPanel, figurePanel, storesPanel } from "./panels.js";
import type { Command, Frame, Position } from "./protocol.js";
import { positionOf, type Stepping, stepper } from "./stepper.js";

const unfinished = {
  "dead end": "No run ends after these steps: the model refuses a later step, or a loop only turns without effect.",
  unknown: "The runs after these steps are too many to search ahead. Go on choosing steps.",
};

interface Explained {
  readonly scene: Scene;
  readonly heading: string;
  readonly ending?: string;
}

export class Session {
  private actor: Actor<typeof stepper> | undefined;
  private view: GraphView = "execution";
  private side = 0;
  private row: Row | undefined;
  private turns: (readonly [number, number])[] = [];
  /** A row with no run, whose answer stays on show until a step is taken. */
  private question: Row | undefined;
  private drawn: { readonly subject: unknown; readonly view: GraphView } | undefined;
  private isObeying = false;

  constructor(
    private readonly viewModel: ViewModel,
    private readonly show: (frame: Frame) => void,
  ) {}

  /** Each command gives one frame, and so does each step that is played. */
  obey(command: Exclude<Command, { type: "check" }>): void {
    const { rows } = this.viewModel;
    this.isObeying = true;
    if (command.type === "restore") this.restore(command.position);
    else if (command.type === "row") this.open(rows[command.row], command.side);
    else if (command.type === "ending") this.open(this.rowNamed(command.ending) ?? this.row, this.side);
    else if (command.type === "view") this.view = command.view;
    else if (command.type !== "pick") this.actor?.send(command);
    // A key can be pressed again before the page has the next choices.
    else if (command.step !== this.stepping?.cursor) this.actor?.send({ type: "forward" });
    else this.choose(command.choice);
    this.isObeying = false;
    this.show(this.frame());
  }

  private get stepping(): Stepping | undefined {
    return this.actor?.getSnapshot().context;
  }

  private rowNamed(ending: string | undefined): Row | undefined {
    return this.viewModel.rows.find(({ label }) => label === ending);
  }

  private restore({ view = "execution", ending, side, turns = [], step = 0 }: Position): void {
    this.view = view;
    this.open(this.rowNamed(ending) ?? this.viewModel.rows[0], side);
    for (const [cursor, choice] of turns) {
      this.actor?.send({ type: "go", cursor });
      this.choose(choice);
    }
    this.actor?.send({ type: "go", cursor: step });
  }

  private open(row: Row | undefined, wanted?: number): void {
    const side = wanted !== undefined && row?.witnesses[wanted] ? wanted : sideFor(row);
    const run = runOf(row, side);
    const walk = new Walk(this.viewModel.sides[side], run);
    this.actor?.stop();
    this.side = side;
    this.row = row;
    this.turns = [];
    this.question = run ? undefined : row;
    this.drawn = undefined;
    this.actor = walk.start.length > 0 ? createActor(stepper, { input: { walk, run } }) : undefined;
    this.actor?.subscribe(() => this.isObeying || this.show(this.frame()));
    this.actor?.start();
  }

  private choose(choice: number): void {
    const { stepping } = this;
    const move: Move | undefined = stepping?.walk.moves(positionOf(stepping))[choice];
    if (!stepping || !move) return;
    const { moves, cursor } = stepping;
    if (moves[cursor]?.key !== move.key)
      this.turns = [...this.turns.filter(([step]) => step < cursor), [cursor, choice]];
    this.actor?.send({ type: "choose", move });
  }

  private explained(): Explained {
    const { viewModel, stepping, question, row } = this;
    if (!stepping) return { scene: sceneOfAnswer(viewModel, row), heading: "No run ends" };
    const { walk, run, fate, moves } = stepping;
    const { side } = walk;
    if (question)
      return {
        scene: sceneOfAnswer(viewModel, question),
        heading: `No run on ${side.name} ends with`,
        ending: question.label,
      };
    if (fate !== "finished") {
      const scene = { sentence: unfinished[fate], interleaving: interleavingGraph(viewModel, side, run) };
      return { scene, heading: fate === "unknown" ? "An unfinished run" : "A dead end" };
    }
    const endings = walk.endings(moves.at(-1)?.to ?? walk.start);
    const ending = endings.find((label) => label === row?.label) ?? endings[0];
    return { scene: sceneOfRun(viewModel, side, run, ending), heading: `A run on ${side.name} that ends with`, ending };
  }

  private figure({ execution, interleaving }: Scene): Figure | undefined {
    const { viewModel, stepping, view } = this;
    if (view === "execution") return execution && drawExecution(execution);
    if (view === "interleaving") return interleaving && drawInterleaving(interleaving);
    const run = this.question ? undefined : stepping?.run;
    return stepping && drawStates(spaceOf(viewModel, stepping.walk, run), viewModel.mark);
  }

  private changedScene(): Frame["scene"] {
    const { view, drawn } = this;
    const subject = this.question ?? this.stepping?.run;
    if (drawn && drawn.subject === subject && drawn.view === view) return undefined;
    this.drawn = { subject, view };
    const { scene, heading, ending } = this.explained();
    const events = scene.execution?.events.filter(({ isBlamed }) => isBlamed) ?? [];
    // A failed assertion and a trap are no events.
    const stops = (scene.blame && events.length === 0 && this.stepping?.run.paths) || [];
    const endings = stops.flatMap(({ ending: end }) =>
      "cause" in end ? located(this.viewModel, this.viewModel.sides[this.side], end.instruction) : [],
    );
    return {
      explanation: explanationPanel(scene, heading, ending).text,
      isForbidden: scene.execution?.isForbidden ?? false,
      figure: figurePanel(this.figure(scene), view).text,
      row: this.viewModel.rows.findIndex(({ label }) => label === ending),
      blamed: [...events, ...endings].flatMap(({ line }) => line ?? []),
    };
  }

  private frame(): Frame {
    const { viewModel, stepping, view, side, turns } = this;
    const step = stepping?.cursor ?? 0;
    if (step > 0) this.question = undefined;
    const position = { view, ending: this.row?.label, side, turns, step };
    if (!stepping) return { type: "frame", position, scene: this.changedScene() };
    const { walk, run, moves } = stepping;
    const interleaving = interleavingGraph(viewModel, walk.side, run);
    const taken = interleaving.steps[step - 1];
    return {
      type: "frame",
      position,
      scene: this.changedScene(),
      stepping: {
        steps: moves.length,
        isPlaying: this.actor?.getSnapshot().value === "playing",
        stores: storesPanel(taken?.stores ?? interleaving.start).text,
        choices: choicesPanel(viewModel, stepping, walk.moves(positionOf(stepping))).text,
        lines: taken?.lines.flatMap(({ line }) => line ?? []) ?? [],
      },
    };
  }
}
