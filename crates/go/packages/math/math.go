// Package math has constants and functions for floating-point numbers.
//
// A function without a body is the compiler's own, or else the C library's in lower case.
package math

const (
	E       = 2.71828182845904523536028747135266249775724709369995957496696763
	Pi      = 3.14159265358979323846264338327950288419716939937510582097494459
	Phi     = 1.61803398874989484820458683436563811772030917980576286213544862
	Sqrt2   = 1.41421356237309504880168872420969807856967187537694807317667974
	SqrtE   = 1.64872127070012814684865078781416357165377610071014801157507931
	SqrtPi  = 1.77245385090551602729816748334114518279754945612238712821380779
	SqrtPhi = 1.27201964951406896425242246173749149171560804184009624861664038
	Ln2     = 0.693147180559945309417232121458176568075500134360255254120680009
	Ln10    = 2.30258509299404568401799145468436420760110148862877297603332790
	Log2E   = 1 / Ln2
	Log10E  = 1 / Ln10

	MaxFloat32             = (1<<24 - 1) * 0x1p104
	MaxFloat64             = (1<<53 - 1) * 0x1p971
	SmallestNonzeroFloat32 = 0x1p-149
	SmallestNonzeroFloat64 = 0x1p-1074

	MinInt8, MaxInt8, MaxUint8    = -1 << 7, 1<<7 - 1, 1<<8 - 1
	MinInt16, MaxInt16, MaxUint16 = -1 << 15, 1<<15 - 1, 1<<16 - 1
	MinInt32, MaxInt32, MaxUint32 = -1 << 31, 1<<31 - 1, 1<<32 - 1
	MinInt64, MaxInt64, MaxUint64 = -1 << 63, 1<<63 - 1, 1<<64 - 1
	MinInt, MaxInt, MaxUint       = MinInt64, MaxInt64, MaxUint64
)

func Abs(x float64) float64
func Sqrt(x float64) float64
func Float32bits(x float32) uint32
func Float64bits(x float64) uint64
func Float32frombits(bits uint32) float32
func Float64frombits(bits uint64) float64

func Acos(x float64) float64
func Acosh(x float64) float64
func Asin(x float64) float64
func Asinh(x float64) float64
func Atan(x float64) float64
func Atan2(y, x float64) float64
func Atanh(x float64) float64
func Cbrt(x float64) float64
func Ceil(x float64) float64
func Copysign(x, sign float64) float64
func Cos(x float64) float64
func Cosh(x float64) float64
func Erf(x float64) float64
func Erfc(x float64) float64
func Exp(x float64) float64
func Exp2(x float64) float64
func Expm1(x float64) float64
func FMA(x, y, z float64) float64
func Floor(x float64) float64
func Log(x float64) float64
func Log1p(x float64) float64
func Logb(x float64) float64
func Nextafter(x, y float64) float64
func Remainder(x, y float64) float64
func Round(x float64) float64
func Sin(x float64) float64
func Sinh(x float64) float64
func Tan(x float64) float64
func Tanh(x float64) float64
func Trunc(x float64) float64
func fmod(x, y float64) float64
func pow(x, y float64) float64
func rint(x float64) float64
func scalbln(x float64, exponent int) float64
func tgamma(x float64) float64

func Gamma(x float64) float64                  { return tgamma(x) }
func IsNaN(x float64) bool                     { return x != x }
func Ldexp(x float64, exponent int) float64    { return scalbln(x, exponent) }
func Log10(x float64) float64                  { return Log(x) * (1 / Ln10) }
func Mod(x, y float64) float64                 { return fmod(x, y) }
func Modf(x float64) (whole, fraction float64) { return Trunc(x), Copysign(x-Trunc(x), x) }
func NaN() float64                             { return Float64frombits(0x7ff8000000000001) }
func Pow10(exponent int) float64               { return pow(10, float64(exponent)) }
func RoundToEven(x float64) float64            { return rint(x) }
func Signbit(x float64) bool                   { return Float64bits(x)>>63 != 0 }
func Sincos(x float64) (sin, cos float64)      { return Sin(x), Cos(x) }
func Min(x, y float64) float64                 { return -Max(-x, -y) }

func Inf(sign int) float64 { return Copysign(Float64frombits(0x7ff<<52), float64(sign)) }

func IsInf(x float64, sign int) bool {
	return x > MaxFloat64 && sign >= 0 || x < -MaxFloat64 && sign <= 0
}

func Max(x, y float64) float64 {
	switch {
	case x > y || x > MaxFloat64 || x == y && !Signbit(x):
		return x
	case y >= x || y > MaxFloat64:
		return y
	}
	return NaN()
}

func Dim(x, y float64) float64 {
	if x-y <= 0 {
		return 0
	}
	return x - y
}

func isOrdinary(x float64) bool { return x != 0 && x-x == 0 }

func Frexp(x float64) (fraction float64, exponent int) {
	if !isOrdinary(x) {
		return x, 0
	}
	exponent = int(Logb(x)) + 1
	return Ldexp(x, -exponent), exponent
}

// Log2, Hypot and Pow take the steps that Go's do, and so round as they do.

func Log2(x float64) float64 {
	fraction, exponent := Frexp(x)
	if fraction == 0.5 {
		return float64(exponent - 1)
	}
	return Log(fraction)*Log2E + float64(exponent)
}

func Hypot(x, y float64) float64 {
	larger, smaller := Max(Abs(x), Abs(y)), Min(Abs(x), Abs(y))
	if !isOrdinary(larger) {
		return larger
	}
	ratio := smaller / larger
	return larger * Sqrt(1+ratio*ratio)
}

// Pow squares and multiplies for the whole part of y, with the powers of two kept apart.
func Pow(x, y float64) float64 {
	whole, fraction := Modf(Abs(y))
	switch {
	case !isOrdinary(x) || !isOrdinary(y) || whole > 1<<40 || x < 0 && fraction != 0:
		return pow(x, y)
	case y == 0.5:
		return Sqrt(x)
	case y == -0.5:
		return 1 / Sqrt(x)
	case fraction > 0.5:
		whole, fraction = whole+1, fraction-1
	}
	product, scale := Exp(fraction*Log(Abs(x))), 0
	square, squareScale := Frexp(x)
	for bits := int(whole); bits > 0; bits /= 2 {
		if bits%2 == 1 {
			product, scale = product*square, scale+squareScale
		}
		if square, squareScale = square*square, 2*squareScale; square < 0.5 {
			square, squareScale = 2*square, squareScale-1
		}
	}
	if y < 0 {
		return Ldexp(1/product, -scale)
	}
	return Ldexp(product, scale)
}
