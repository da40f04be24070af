	.text
	.globl	P0
	.p2align	4
	.type	P0,@function
P0:
	movl	$1, x(%rip)
	xorl	%eax, %eax
	xchgl	%eax, y(%rip)
	movl	z(%rip), %eax
	movl	%eax, P0_r0(%rip)
	retq
.Lfunc_end0:
	.size	P0, .Lfunc_end0-P0

	.globl	P1
	.p2align	4
	.type	P1,@function
P1:
	movl	$1, z(%rip)
	#MEMBARRIER
	movl	x(%rip), %eax
	movl	%eax, P1_r0(%rip)
	retq
.Lfunc_end1:
	.size	P1, .Lfunc_end1-P1

	.type	x,@object
	.bss
	.globl	x
	.p2align	2, 0x0
x:
	.long	0
	.size	x, 4

	.type	y,@object
	.globl	y
	.p2align	2, 0x0
y:
	.long	0
	.size	y, 4

	.type	z,@object
	.globl	z
	.p2align	2, 0x0
z:
	.long	0
	.size	z, 4

	.type	P0_r0,@object
	.globl	P0_r0
	.p2align	2, 0x0
P0_r0:
	.long	0
	.size	P0_r0, 4

	.type	P1_r0,@object
	.globl	P1_r0
	.p2align	2, 0x0
P1_r0:
	.long	0
	.size	P1_r0, 4

