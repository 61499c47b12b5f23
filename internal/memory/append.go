package memory

// Short is how many bytes AppendShort moves as one piece.
const Short = 16

// AppendShort is append for bytes that are mostly few. Those take no call, and no branch
// on their number, but it may read and overwrite the capacity behind them.
func AppendShort(dst, src []byte) []byte {
	if n := len(dst); len(src) <= Short && cap(src) >= Short && cap(dst)-n >= Short {
		*(*[Short]byte)(dst[n : n+Short]) = [Short]byte(src[:Short])
		return dst[:n+len(src)]
	}
	return append(dst, src...)
}
