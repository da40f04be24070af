/** The files that a model may include with no `-I`. They define what herd7's files of the same names do. */

const coherenceFrom = (base: string): string => `include "cross.cat"
let invrf = rf^-1
let cobase = ${base}
with co from generate_cos(cobase)
let fr = (invrf; co) \\ id
let coi = co & int and coe = co \\ int
let fri = fr & int and fre = fr \\ int`;

export const standardFiles: Readonly<Record<string, string>> = {
  "stdlib.cat": `let emptyset = {} and partition = classes-loc and tag2instrs = tag2events
let PoD = B and BR = B
let LKW = try LKW with {}
let inv-field = 0
let po-loc = loc & po and rfi = int & rf and rfe = ext & rf and lxsx = rmw \\ amo
let co0 = ([IW]; loc; [W \\ IW]) | ([W \\ FW]; loc; [FW])
let toid set = [set]
let udr relation = range relation | domain relation
let fencerel fences = po; [fences]; po
let ctrlcfence(control, fences) = control; [fences]; po
let imply(premise, conclusion) = conclusion | ~premise
let nodetour(direct, out, back) = direct \\ (out; back)
let singlestep order = order \\ (order; order)
let rec map change = fun members -> match members with {} -> {} || first ++ rest -> change first ++ map change rest end
procedure inclusion(part, whole) = empty part \\ whole end
procedure subseteq(part, whole) = call inclusion(part, whole) end
procedure total(order, set) = empty (set * set) \\ order \\ order^-1 end`,

  "cross.cat": `let cross = unions-across and generate_orders = orders-by-location
let generate_cos base = generate_orders(W, base)
let co_locs(base, classes) = map (fun class -> linearisations(class, base)) classes`,

  "cos.cat": coherenceFrom("co0"),

  // Only the orders that agree with each thread's own accesses to a location. An update stands for its write.
  "cos-opt.cat": `let seen = [W] | rf
let obsco = ([W]; po-loc; [W]) | (rf; po-loc; [W]) | ((seen; po-loc; rf^-1) \\ id)
let rmwco = [W]; rf; [R & W]
acyclic obsco | rmwco | co0 as ConsCo
${coherenceFrom("obsco | rmwco | co0")}`,
};

/**
 * Arm's `aarch64deps.cat` derives these from register events, which Fenceline does not have. Here they come from its own
 * dependencies, carried on through the addresses of loads and through `lrs`, a thread's reads of its own stores.
 */
export const armDependencies = `let carried = [R]; (direct-addr | direct-data | amo-data | lrs)*
let picked = [R]; (direct-addr | direct-data | amo-data | lrs | pick-addr | pick-data)*
let apart relation = relation \\ same-instance
let addr = apart(carried; direct-addr) and data = apart(carried; direct-data) and ctrl = carried; direct-ctrl
let pick-basic-dep = picked and pick-ctrl-dep = picked; (direct-ctrl | pick-ctrl)
let pick-addr-dep = apart(picked; (direct-addr | pick-addr)) and pick-data-dep = apart(picked; (direct-data | pick-data))`;
