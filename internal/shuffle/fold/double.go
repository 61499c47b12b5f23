package fold

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"

	"github.com/mrstream/mrstream/internal/format/writable"
)

// leastExponent makes every finite double a whole multiple of 2^leastExponent.
const leastExponent = -1074

// doubleSum adds doubles exactly and rounds once, so their order cannot matter.
type doubleSum struct {
	folder    *Folder
	finite    big.Int // in units of 2^leastExponent
	nonFinite float64 // the sum of the infinities and NaNs

	mantissa, times, term big.Int
	text                  []byte
}

func (s *doubleSum) add(_, value []byte, count int) error {
	f, err := parseDouble(value)
	if math.IsInf(f, 0) || math.IsNaN(f) {
		s.nonFinite += f
	} else {
		s.addFinite(f, count)
	}
	return err
}

func (s *doubleSum) addFinite(f float64, count int) {
	_, exponent := math.Frexp(f)
	exponent = max(exponent-53, leastExponent)
	s.mantissa.SetInt64(int64(math.Ldexp(f, -exponent)))
	s.term.Mul(&s.mantissa, s.times.SetInt64(int64(count)))
	s.finite.Add(&s.finite, s.term.Lsh(&s.term, uint(exponent-leastExponent)))
}

// rounded returns the double nearest to the finite sum.
func (s *doubleSum) rounded() float64 {
	shift := max(s.finite.BitLen()-63, 0)
	top := s.term.Rsh(s.term.Abs(&s.finite), uint(shift)).Int64()
	if int(s.finite.TrailingZeroBits()) < shift {
		top |= 1 // What was shifted out breaks a tie.
	}
	return math.Ldexp(float64(top*int64(s.finite.Sign())), shift+leastExponent)
}

func (s *doubleSum) end() {
	switch {
	case s.nonFinite != 0:
		s.emit(s.nonFinite)
	case !s.folder.partial || s.finite.Sign() == 0:
		s.emit(s.rounded())
	default:
		// A partial result is as many doubles as it takes to lose nothing.
		for s.finite.Sign() != 0 {
			f := max(-math.MaxFloat64, min(s.rounded(), math.MaxFloat64))
			s.emit(f)
			s.addFinite(-f, 1)
		}
	}
	s.finite.SetInt64(0)
	s.nonFinite = 0
}

func (s *doubleSum) emit(f float64) {
	s.text = writable.AppendDouble(s.text[:0], f)
	s.folder.emit(s.text)
}

var errNotDouble = errors.New("needs a number")

// parseDouble takes what Java's Double.parseDouble does.
func parseDouble(value []byte) (float64, error) {
	value = bytes.TrimFunc(value, func(r rune) bool { return r <= ' ' })
	switch string(value) {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), nil
	case "Infinity", "+Infinity":
		return math.Inf(1), nil
	case "-Infinity":
		return math.Inf(-1), nil
	}
	if last := len(value) - 1; last > 0 && (value[last]|0x20 == 'd' || value[last]|0x20 == 'f') {
		value = value[:last]
	}
	f, err := strconv.ParseFloat(string(value), 64)
	// Go also reads underscores, and other spellings of inf and nan.
	if err != nil && !errors.Is(err, strconv.ErrRange) || bytes.ContainsAny(value, "_nN") {
		return 0, errNotDouble
	}
	return f, nil
}
