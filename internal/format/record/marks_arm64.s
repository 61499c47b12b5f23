#include "textflag.h"

// MARK turns the byte in R0 into its marks in V0 to V3. Each equal byte keeps its bit of V4,
// and three rounds of adding neighbours join eight of those.
#define MARK \
	VDUP  R0, V5.B16;             \
	VCMEQ V0.B16, V5.B16, V6.B16; \
	VCMEQ V1.B16, V5.B16, V7.B16; \
	VCMEQ V2.B16, V5.B16, V8.B16; \
	VCMEQ V3.B16, V5.B16, V9.B16; \
	VAND  V4.B16, V6.B16, V6.B16; \
	VAND  V4.B16, V7.B16, V7.B16; \
	VAND  V4.B16, V8.B16, V8.B16; \
	VAND  V4.B16, V9.B16, V9.B16; \
	VADDP V7.B16, V6.B16, V6.B16; \
	VADDP V9.B16, V8.B16, V8.B16; \
	VADDP V8.B16, V6.B16, V6.B16; \
	VADDP V6.B16, V6.B16, V6.B16; \
	VMOV  V6.D[0], R0

TEXT ·Marks(SB), NOSPLIT, $0-32
	MOVD  chunk+0(FP), R1
	VLD1  (R1), [V0.B16, V1.B16, V2.B16, V3.B16]
	MOVD  $0x8040201008040201, R1
	VDUP  R1, V4.D2
	MOVBU a+8(FP), R0
	MARK
	MOVD  R0, ofA+16(FP)
	MOVBU b+9(FP), R0
	MARK
	MOVD  R0, ofB+24(FP)
	RET
