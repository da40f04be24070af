import { describe, expect, it } from "vitest";
import { refuseOtherForms } from "../../src/syntax/listing/other-forms.js";
import { isListing, readListing } from "../../src/syntax/listing/read.js";

const read = (text) =>
  readListing({ file: "a.txt", text }).instructions.map(({ address, bytes, order }) => [address, bytes, order].join());

describe("a listing", () => {
  it.each([
    ["Go's", "TEXT a.F(SB) a.go\n  a.go:5\t\t0x10\t\t\tb8e18002\t\t?\t\t\t", "16,b8e18002,units"],
    ["Go's, of a compressed instruction", "  a.go:5\t\t0x10\t\t\t8280\t\tRET", "16,8280,memory"],
    [
      "V8's",
      "Instructions (size = 3)\n0x10    1c  871419       xchgl rdx,[rcx]\n\nSafepoints\n0x10  2b  slots",
      "16,871419,units",
    ],
    [
      "RyuJIT's",
      "; Assembly listing\nG_M1_IG02:  ;; offset=0x0008\n   885FFC03      ldaxr   w3, [x0]",
      "0,885FFC03,units",
    ],
    ["gdb's", "(gdb) x/i $pc\n=> 0xffff000000000010 <f+4>:\t20 fe 5f 88\tldaxr\tw0, [x17]\r\n", "16,20 fe 5f 88,units"],
    [
      "gdb's, with source",
      "f.c:\n4\t  return x;\n   0x10 <+0>:\tfadd\ts0, s0, s1\nEnd of assembler dump.",
      "16,,memory",
    ],
    ["lldb's", "a.out`f:\na.out[0x10] <+0>:  0x885ffe20   ldaxr  w0, [x17]", "16,885ffe20,units"],
    ["objdump's, where all is hexadecimal", "10: 1e612802     \tfadd\td2, d0, d1", "16,1e612802,units"],
    ["objdump's, where all is hexadecimal on x86", "10: fe 0d 00 00 00 00   \tdecb\t0x0", "16,fe 0d 00 00 00 00,units"],
    ["WinDbg's", "00000000`00000010 8707            xchg    eax,dword ptr [rdi]", "16,8707,units"],
    [
      "objdump's, on two lines",
      "  10:\t66 2e 0f 1f 84 00 00 \tcs nopw 0x0(%rax)\n  17:\t00 00 00 ",
      "16,66 2e 0f 1f 84 00 00 00 00 00,units",
    ],
    [
      "HotSpot's",
      "[MachCode]\n  0x0000000000000010: 20fe 5f88 | 227e 1088 \n[/MachCode]",
      "16,20fe 5f88 227e 1088,memory",
    ],
    ["xxd's", "00000010: 01fc df88                      ....", "16,01fc df88,memory"],
    ["hexdump's", "00000000  01 fc df 88              |....|\n00000004", "0,01 fc df 88,memory"],
    ["an array", "uint8_t code[] = {0x1, 0xfc, 0xdf, 0x88};", "0,01 fc df 88,memory"],
    ["a string", 'b"\\x01\\xfc\\xdf\\x88"', "0,01 fc df 88,memory"],
    ["a number", "0x88dffc01 // ldar", "0,88dffc01,units"],
    ["a word in either order", "88dffc01", "0,88dffc01,unknown"],
  ])("is read: %s", (_, text, expected) => {
    expect(isListing(text)).toBe(true);
    expect(read(text)).toEqual([expected]);
  });

  it.each([
    "1: ldaxr w0, [x1]\n2: cbnz w0, 1b",
    "fadd 10,11,12",
    "dcbf  0,3",
    "face: fadd  s0, s0, s1",
    "add 3,4,5",
    "fadd d2, d0, d1",
    "decb 0x10",
  ])("is not seen in the assembly %j", (text) => expect(isListing(text)).toBe(false));

  it.each([
    ["between others", "0x10 <+0>:\tldr w0, [x1]\n  dmb ish\n0x14 <+4>:\tret", 2],
    ["at the end", "10:\tb9400020 \tldr w0, [x1]\n  dmb ish", 2],
    ["of any form, where one is missing", "10:\tb9400020 \tldr w0, [x1]\nsome (other) line\n18:\td65f03c0 \tret", 2],
  ])("never passes over an instruction %s", (_, text, line) => {
    expect(() => read(text)).toThrow(expect.objectContaining({ span: expect.objectContaining({ line }) }));
  });
});

describe("text in another form", () => {
  it.each([
    ["TEXT ·swap(SB),NOSPLIT,$0\n\tRET", /Go's assembler/, /go tool objdump/],
    ["\t0x0000 00000 (a.go:3)\tTEXT\ta.F(SB)", /Go's compiler/, /go tool objdump/],
    ["f PROC\n ret 0\nf ENDP", /MASM/, /object file/],
    ["section .text\nglobal f", /NASM/, /object file/],
    ["define void @f() {\n ret void\n}", /LLVM IR/, /--against/],
    ["int f(int *p) { return *p; }", /source code/, /--cc/],
    ["0000000 fc01 88df\n0000004", /hexdump/, /xxd/],
    ["\0\u0001", /binary data/, /xxd -p/],
    ["a.o:     file format elf64-x86-64\n\nSYMBOL TABLE:", /no code/, /-d/],
  ])("is named, with what to give instead: %j", (text, form, help) => {
    expect(() => refuseOtherForms({ file: "a.txt", text })).toThrow(
      expect.objectContaining({ message: expect.stringMatching(form), help: expect.stringMatching(help) }),
    );
  });
});
