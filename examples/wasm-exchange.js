// Runs one WebAssembly atomic, so that `node --no-liftoff --print-wasm-code` shows what V8 makes of it.
const sized = (...bytes) => [bytes.length, ...bytes];
const i32 = 0x7f;
const module = [
  [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
  // (type (func (param i32 i32) (result i32))), and one function of that type
  [1, ...sized(1, 0x60, 2, i32, i32, 1, i32)],
  [3, ...sized(1, 0)],
  // (memory 1 1 shared)
  [5, ...sized(1, 3, 1, 1)],
  // (export "exchange" (func 0))
  [7, ...sized(1, ...sized(...Buffer.from("exchange")), 0, 0)],
  // (i32.atomic.rmw.xchg (local.get 0) (local.get 1))
  [10, ...sized(1, ...sized(0, 0x20, 0, 0x20, 1, 0xfe, 0x41, 2, 0, 0x0b))],
].flat();

new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(module))).exports.exchange(0, 1);
