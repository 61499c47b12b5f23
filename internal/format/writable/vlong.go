package writable

import "math/bits"

// MaxVLongLen is the most bytes that AppendVLong adds.
const MaxVLongLen = 9

// A number outside minInline..127 is a lead byte and its significant bytes.
// The lead counts those bytes down from minInline, or from negativeLead if
// they hold the complement of a negative number.
const (
	minInline    = -112
	negativeLead = -120
)

// AppendVLong appends n in Hadoop's variable-length form.
func AppendVLong(dst []byte, n int64) []byte {
	digits := vlongLen(n) - 1
	if digits == 0 {
		return append(dst, byte(n))
	}
	lead := minInline
	if n < 0 {
		n, lead = ^n, negativeLead
	}
	dst = append(dst, byte(lead-digits))
	for shift := 8 * (digits - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst
}

// ReadVLong decodes the variable-length number that b starts with. The size
// is 0 if b ends before the number does.
func ReadVLong(b []byte) (n int64, size int) {
	if len(b) == 0 {
		return 0, 0
	}
	lead := int(int8(b[0]))
	if lead >= minInline {
		return int64(lead), 1
	}
	size = 1 + minInline - lead
	if lead < negativeLead {
		size = 1 + negativeLead - lead
	}
	if len(b) < size {
		return 0, 0
	}
	for _, digit := range b[1:size] {
		n = n<<8 | int64(digit)
	}
	if lead < negativeLead {
		n = ^n
	}
	return n, size
}

func vlongLen(n int64) int {
	if minInline <= n && n <= 127 {
		return 1
	}
	if n < 0 {
		n = ^n
	}
	return 1 + (bits.Len64(uint64(n))+7)/8
}
