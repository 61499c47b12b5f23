#include "textflag.h"

// SIXTEEN sets the bits of the bytes in vector that equal those in X4.
#define SIXTEEN(vector, bits) \
	MOVO     X4, X5;     \
	PCMPEQB  vector, X5; \
	PMOVMSKB X5, bits

// MARK turns the byte in AX into its marks in X0 to X3.
#define MARK \
	IMUL3L $0x01010101, AX, AX; \
	MOVL   AX, X4;              \
	PSHUFD $0, X4, X4;          \
	SIXTEEN(X0, AX);            \
	SIXTEEN(X1, BX);            \
	SIXTEEN(X2, CX);            \
	SIXTEEN(X3, DX);            \
	SHLQ   $16, BX;             \
	SHLQ   $32, CX;             \
	SHLQ   $48, DX;             \
	ORQ    BX, AX;              \
	ORQ    DX, CX;              \
	ORQ    CX, AX

// Every such processor has SSE2.
TEXT ·Marks(SB), NOSPLIT, $0-32
	MOVQ    chunk+0(FP), SI
	MOVOU   (SI), X0
	MOVOU   16(SI), X1
	MOVOU   32(SI), X2
	MOVOU   48(SI), X3
	MOVBLZX a+8(FP), AX
	MARK
	MOVQ    AX, ofA+16(FP)
	MOVBLZX b+9(FP), AX
	MARK
	MOVQ    AX, ofB+24(FP)
	RET
