	.text
	.globl	P0
	.p2align	2
	.type	P0,@function
P0:
	adrp	x8, x
	mov	w9, #1
	adrp	x10, y
	add	x10, x10, :lo12:y
	str	w9, [x8, :lo12:x]
	stlr	w9, [x10]
	ret
.Lfunc_end0:
	.size	P0, .Lfunc_end0-P0

	.globl	P1
	.p2align	2
	.type	P1,@function
P1:
	mov	w8, #2
	adrp	x9, y
	add	x9, x9, :lo12:y
	adrp	x10, x
	swp	w8, wzr, [x9]
	adrp	x9, P1_r0
	dmb	ishld
	ldr	w8, [x10, :lo12:x]
	str	w8, [x9, :lo12:P1_r0]
	ret
.Lfunc_end1:
	.size	P1, .Lfunc_end1-P1

	.type	x,@object
	.bss
	.globl	x
	.p2align	2, 0x0
x:
	.word	0
	.size	x, 4

	.type	y,@object
	.globl	y
	.p2align	2, 0x0
y:
	.word	0
	.size	y, 4

	.type	P1_r0,@object
	.globl	P1_r0
	.p2align	2, 0x0
P1_r0:
	.word	0
	.size	P1_r0, 4

