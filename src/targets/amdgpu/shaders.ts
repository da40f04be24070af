/** Lets a harness call a shader, or a function of the graphics convention, as it calls any other function. */
import { notModelled, type SourceText } from "../../syntax/diagnostic.js";
import type { IrFunction, Type } from "../../syntax/ir.js";
import { bitsOf } from "../../syntax/layout.js";
import type { Hardware } from "../contract/target.js";
import { range } from "../loader/convention.js";

export const graphicsConventions = /^amdgpu_(?:[cpvghel]s|gfx)$/;

/** A shader keeps no register. These are copied to SGPRs from `firstSpare` on, and back. */
const keptByCallee = ["s0", "s1", "s2", "s3", "s30", "s31", "s32"];
const firstSpare = 90;
/** What would overwrite those copies, the harness's own VGPRs or its stack. */
const intruding = /\bscratch_|SCRATCH_RSRC|s_swappc|\bs\[?(?:\d+:)?(?:9\d|1\d\d)\b|\bv\[?(?:\d+:)?(?:[4-9]\d|\d{3})\b/;
const shaderEnd = /\bs_endpgm\b.*|; return to shader part epilog/g;
/** A pixel shader gets other inputs first, unless it uses one of so many. */
const interpolants = 7;

/** From the VGPRs of the C convention to where this function takes its arguments. `used` names its used parameters. */
function argumentMoves(subject: IrFunction, used: ReadonlySet<string>, { layout }: Hardware): string[] {
  const { convention, parameters, attributes, span } = subject;
  const isPixel = convention === "amdgpu_ps";
  const varying = parameters.filter(({ isInRegister }) => !isInRegister);
  if (
    isPixel &&
    (attributes?.has("InitialPSInputAddr") || varying.findIndex(({ name }) => used.has(name)) >= interpolants)
  )
    throw notModelled("a pixel shader with inputs that are not its parameters", span);
  let [from, scalar, vector] = [0, convention === "amdgpu_gfx" ? 4 : 0, 0];
  return parameters.flatMap(({ name, type, isInRegister }) =>
    range(1, Math.ceil(bitsOf(type, layout) / 32)).flatMap(() => {
      const source = `v${from++}`;
      if (isInRegister) return `v_readfirstlane_b32 s${scalar++}, ${source}`;
      return isPixel && !used.has(name) ? [] : `v_mov_b32 v${vector++}, ${source}`;
    }),
  );
}

/** A shader leaves floats of up to 32 bits in VGPRs, and all else in SGPRs. */
function resultMoves({ returns, span }: IrFunction, { layout }: Hardware): string[] {
  const lane: Type = returns.kind === "array" && returns.isVector ? returns.element : returns;
  if (lane.kind === "struct" || lane.kind === "array") throw notModelled("a shader with an aggregate result", span);
  if (lane.kind === "float" && bitsOf(lane, layout) <= 32) return [];
  return range(0, Math.ceil(bitsOf(returns, layout) / 32) - 1).map((word) => `v_mov_b32 v${word}, s${word}`);
}

/** The function's name goes to a thunk after the end of the file, so every line keeps its number. */
export function withThunk(
  source: SourceText,
  subject: IrFunction,
  used: ReadonlySet<string>,
  hardware: Hardware,
): SourceText {
  const { name, convention, span } = subject;
  const { text } = source;
  const start = `\n${text}`.indexOf(`\n${name}:`);
  if (start < 0) return source;
  const length = text.slice(start).search(/^\.Lfunc_end|^\s*\.size\b|$(?![\s\S])/m);
  const body = text.slice(start + name.length, start + length);
  const [inside, after] = [`${name}.body`, `${name}.end`];
  const isShader = convention !== "amdgpu_gfx";
  if (isShader && intruding.test(body))
    throw notModelled("a shader that has a stack, a call or very many registers", span);
  const kept = isShader ? keptByCallee : [];
  const thunk = [
    `.text\n${name}:`,
    ...kept.map((register, i) => `s_mov_b32 s${firstSpare + i}, ${register}`),
    ...argumentMoves(subject, used, hardware),
    `s_branch ${inside}`,
    `${after}:`,
    ...(isShader ? resultMoves(subject, hardware) : []),
    ...kept.map((register, i) => `s_mov_b32 ${register}, s${firstSpare + i}`),
    "s_setpc_b64 s[30:31]",
  ];
  const changed = inside + body.replace(shaderEnd, `s_branch ${after}`);
  return { ...source, text: `${text.slice(0, start)}${changed}${text.slice(start + length)}\n${thunk.join("\n")}\n` };
}
