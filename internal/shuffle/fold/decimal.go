package fold

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/mrstream/mrstream/internal/shuffle/order"
)

// maxExponent covers every double, and keeps a short value from making a huge sum.
const maxExponent = 1000

var (
	errNotNumber = errors.New("is not one")
	errExponent  = fmt.Errorf("has an exponent beyond ±%d", maxExponent)
)

const (
	limbDigits = 9
	limbBase   = 1_000_000_000
)

var powersOfTen = [limbDigits]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// decimalSum adds exactly, in time linear in the digits. The sum is small plus the
// limbs, and is printed with as many decimals as the longest of its terms.
type decimalSum struct {
	folder *Folder
	small  int64

	// Limbs hold nine digits each, the lowest first. Each has a sign of its own, so
	// that a sum that hovers around a round number does not carry far again and again.
	limbs    []int64
	point    int // how many limbs are the fraction's
	decimals int
	text     []byte
}

func (s *decimalSum) add(_, value []byte, count int) error {
	// None of these bounds lets small overflow.
	if n, ok := shortInteger(value); ok && count <= 1<<11 && -1<<62 < s.small && s.small < 1<<62 {
		s.small += n * int64(count)
		return nil
	}
	n, written, err := parseNumber(value)
	if err != nil {
		return err
	}
	decimals, err := writtenDecimals(written)
	if err != nil {
		return err
	}
	s.decimals = max(s.decimals, decimals)
	if missing := (s.decimals+limbDigits-1)/limbDigits - s.point; missing > 0 {
		s.limbs = append(s.limbs, make([]int64, missing)...)
		copy(s.limbs[missing:], s.limbs)
		clear(s.limbs[:missing])
		s.point += missing
	}
	for ; count > 0; count -= limbBase {
		s.addNumber(n, int64(min(count, limbBase)))
	}
	return nil
}

// shortInteger reads up to 15 digits, with a minus sign or none.
func shortInteger(value []byte) (n int64, ok bool) {
	sign := int64(1)
	if len(value) > 0 && value[0] == '-' {
		sign, value = -1, value[1:]
	}
	if len(value) == 0 || len(value) > 15 {
		return 0, false
	}
	for _, c := range value {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return sign * n, true
}

// writtenDecimals returns how many places after the point a valid number has, zeros included.
func writtenDecimals(number []byte) (decimals int, err error) {
	if at := bytes.IndexAny(number, "eE"); at >= 0 {
		exponent, err := strconv.Atoi(string(number[at+1:]))
		if err != nil || exponent < -maxExponent || exponent > maxExponent {
			return 0, errExponent
		}
		number, decimals = number[:at], -exponent
	}
	if at := bytes.IndexByte(number, '.'); at >= 0 {
		decimals += len(number) - at - 1
	}
	return decimals, nil
}

func (s *decimalSum) addNumber(n order.Number, times int64) {
	if n.Negative {
		times = -times
	}
	place, limb := s.point*limbDigits+int(n.Exponent), int64(0)
	for _, digits := range [2][]byte{n.Whole, n.Fraction} {
		for _, digit := range digits {
			place--
			if limb += int64(digit-'0') * powersOfTen[place%limbDigits]; place%limbDigits == 0 {
				s.addAt(place/limbDigits, limb*times)
				limb = 0
			}
		}
	}
	s.addAt(place/limbDigits, limb*times)
}

func (s *decimalSum) addAt(i int, amount int64) {
	for ; amount != 0; i++ {
		s.extend(i + 1)
		amount += s.limbs[i]
		s.limbs[i], amount = amount%limbBase, amount/limbBase
	}
}

func (s *decimalSum) extend(limbs int) {
	if limbs > len(s.limbs) {
		s.limbs = append(s.limbs, make([]int64, limbs-len(s.limbs))...)
	}
}

func (s *decimalSum) end() { s.folder.emit(s.take()) }

// take returns the sum, which lasts until the next call, and starts again from zero.
func (s *decimalSum) take() []byte {
	if len(s.limbs) == 0 {
		s.text = strconv.AppendInt(s.text[:0], s.small, 10)
	} else {
		s.addAt(s.point, s.small)
		s.text = s.appendLimbs(slices.Grow(s.text[:0], (len(s.limbs)+2)*limbDigits))
	}
	s.small, s.limbs, s.point, s.decimals = 0, s.limbs[:0], 0, 0
	return s.text
}

func (s *decimalSum) appendLimbs(dst []byte) []byte {
	if s.takeSign() < 0 {
		dst = append(dst, '-')
	}
	s.extend(s.point + 1)
	top := len(s.limbs) - 1
	for top > s.point && s.limbs[top] == 0 {
		top--
	}
	dst = strconv.AppendInt(dst, s.limbs[top], 10)
	for i, limb := range slices.Backward(s.limbs[:top]) {
		if i == s.point-1 {
			dst = append(dst, '.')
		}
		// The leading 1 keeps the zeros.
		var digits [1 + limbDigits]byte
		dst = append(dst, strconv.AppendInt(digits[:0], limbBase+limb, 10)[1:]...)
	}
	return dst[:len(dst)-(s.point*limbDigits-s.decimals)]
}

// takeSign returns the sum's sign, and leaves its magnitude in limbs of which none is negative.
func (s *decimalSum) takeSign() int64 {
	sign := int64(1)
	for _, limb := range s.limbs {
		if limb != 0 {
			sign = max(-1, min(limb, 1))
		}
	}
	borrow := int64(0)
	for i := range s.limbs {
		if s.limbs[i], borrow = sign*s.limbs[i]-borrow, 0; s.limbs[i] < 0 {
			s.limbs[i], borrow = s.limbs[i]+limbBase, 1
		}
	}
	return sign
}
