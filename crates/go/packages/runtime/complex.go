package runtime

import "unsafe"

const (
	signBit      = 1 << 63
	infinityBits = 0x7ff << 52
)

func bitsOf(value float64) uint64 { return *(*uint64)(unsafe.Pointer(&value)) }
func floatOf(bits uint64) float64 { return *(*float64)(unsafe.Pointer(&bits)) }

func magnitude(value float64) float64 { return floatOf(bitsOf(value) &^ signBit) }
func isInfinite(value float64) bool   { return bitsOf(value)&^signBit == infinityBits }
func isFinite(value float64) bool     { return bitsOf(value)&^signBit < infinityBits }

// direction is 1 for an infinity and 0 for any other number, with that number's sign.
func direction(value float64) float64 {
	unit := 0.0
	if isInfinite(value) {
		unit = 1
	}
	return floatOf(bitsOf(unit) | bitsOf(value)&signBit)
}

// divideComplex gives (a+bi) / (c+di) by Smith's method. Where that makes two NaNs of an infinity or a
// zero, it gives what annex G of C99 asks for.
func divideComplex(a, b, c, d float64) (re, im float64) {
	if magnitude(c) >= magnitude(d) {
		ratio := d / c
		scale := c + ratio*d
		re, im = (a+b*ratio)/scale, (b-a*ratio)/scale
	} else {
		ratio := c / d
		scale := d + ratio*c
		re, im = (a*ratio+b)/scale, (b*ratio-a)/scale
	}
	infinity := floatOf(infinityBits)
	switch {
	case re == re || im == im:
	case c == 0 && d == 0 && (a == a || b == b):
		infinity = floatOf(infinityBits | bitsOf(c)&signBit)
		re, im = infinity*a, infinity*b
	case (isInfinite(a) || isInfinite(b)) && isFinite(c) && isFinite(d):
		a, b = direction(a), direction(b)
		re, im = infinity*(a*c+b*d), infinity*(b*c-a*d)
	case (isInfinite(c) || isInfinite(d)) && isFinite(a) && isFinite(b):
		c, d = direction(c), direction(d)
		re, im = 0*(a*c+b*d), 0*(b*c-a*d)
	}
	return re, im
}
