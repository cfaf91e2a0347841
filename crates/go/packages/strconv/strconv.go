// Package strconv converts between text and numbers, booleans and quoted strings.
package strconv

import (
	"errors"
	"runtime"
)

const IntSize = 64

var (
	ErrRange  = errors.New("value out of range")
	ErrSyntax = errors.New("invalid syntax")
)

type NumError struct {
	Func string
	Num  string
	Err  error
}

func (e *NumError) Error() string {
	return "strconv." + e.Func + ": parsing " + Quote(e.Num) + ": " + e.Err.Error()
}

func (e *NumError) Unwrap() error { return e.Err }

func failure(function, text string, reason error) error {
	if reason == nil {
		return nil
	}
	return &NumError{function, text, reason}
}

func Itoa(number int) string { return FormatInt(int64(number), 10) }

func FormatInt(number int64, base int) string {
	if number < 0 {
		return "-" + FormatUint(-uint64(number), base)
	}
	return FormatUint(uint64(number), base)
}

func FormatUint(number uint64, base int) string {
	if base == 10 {
		mark := runtime.mark()
		runtime.printInteger(int64(number), false)
		return runtime.take(mark)
	}
	if base < 2 || base > 36 {
		panic("strconv: illegal AppendInt/FormatInt base")
	}
	var digits [64]byte
	start := len(digits)
	for ; number > 0 || start == len(digits); number /= uint64(base) {
		start--
		digits[start] = "0123456789abcdefghijklmnopqrstuvwxyz"[number%uint64(base)]
	}
	return string(digits[start:])
}

func FormatBool(value bool) string {
	if value {
		return "true"
	}
	return "false"
}

func FormatFloat(number float64, verb byte, precision, bits int) string {
	mark := runtime.mark()
	runtime.plainFloat(number, verb, precision, bits)
	return runtime.take(mark)
}

func Quote(text string) string          { return quote(text, false) }
func QuoteToASCII(text string) string   { return quote(text, true) }
func QuoteRune(code rune) string        { return quoteRune(code, false) }
func QuoteRuneToASCII(code rune) string { return quoteRune(code, true) }

func quote(text string, isASCII bool) string {
	mark := runtime.mark()
	runtime.formatString(&runtime.Spec{Precision: -1, Verb: 'q', Plus: isASCII}, text)
	return runtime.take(mark)
}

func quoteRune(code rune, isASCII bool) string {
	mark := runtime.mark()
	runtime.formatInteger(&runtime.Spec{Precision: -1, Verb: 'q', Plus: isASCII}, uint64(code), true)
	return runtime.take(mark)
}

func AppendBool(to []byte, value bool) []byte         { return append(to, FormatBool(value)...) }
func AppendInt(to []byte, n int64, base int) []byte   { return append(to, FormatInt(n, base)...) }
func AppendUint(to []byte, n uint64, base int) []byte { return append(to, FormatUint(n, base)...) }
func AppendQuote(to []byte, text string) []byte       { return append(to, Quote(text)...) }

func AppendFloat(to []byte, number float64, verb byte, precision, bits int) []byte {
	return append(to, FormatFloat(number, verb, precision, bits)...)
}

func ParseBool(text string) (bool, error) {
	switch text {
	case "1", "t", "T", "true", "True", "TRUE":
		return true, nil
	case "0", "f", "F", "false", "False", "FALSE":
		return false, nil
	}
	return false, failure("ParseBool", text, ErrSyntax)
}

func ParseFloat(text string, bits int) (float64, error) {
	number, ok := runtime.parseFloat(text, bits)
	switch {
	case !ok:
		return 0, failure("ParseFloat", text, ErrSyntax)
	case number-number != 0 && text[len(text)-1] <= '9':
		return number, failure("ParseFloat", text, ErrRange)
	}
	return number, nil
}

func Atoi(text string) (int, error) {
	number, reason := signed(text, 10, 0)
	return int(number), failure("Atoi", text, reason)
}

func ParseInt(text string, base, bits int) (int64, error) {
	number, reason := signed(text, base, bits)
	return number, failure("ParseInt", text, reason)
}

func ParseUint(text string, base, bits int) (uint64, error) {
	number, reason := unsigned(text, base, ^uint64(0)>>(uint(-bits)%64))
	return number, failure("ParseUint", text, reason)
}

func signed(text string, base, bits int) (int64, error) {
	limit := ^uint64(0) >> (uint(-bits)%64 + 1)
	if text != "" && text[0] == '-' {
		number, reason := unsigned(text[1:], base, limit+1)
		return -int64(number), reason
	}
	if text != "" && text[0] == '+' {
		text = text[1:]
	}
	number, reason := unsigned(text, base, limit)
	return int64(number), reason
}

func unsigned(text string, base int, limit uint64) (number uint64, reason error) {
	isLiteral, followsDigit := base == 0, false
	if isLiteral {
		text, base = withoutPrefix(text)
		followsDigit = base != 10
	}
	if base < 2 || base > 36 {
		return 0, errors.New("invalid base " + Itoa(base))
	}
	for index := 0; index < len(text); index++ {
		digit := digitValue(text[index])
		switch {
		case text[index] == '_' && isLiteral && followsDigit:
		case digit >= uint64(base):
			return 0, ErrSyntax
		case number > (limit-digit)/uint64(base):
			return limit, ErrRange
		default:
			number = number*uint64(base) + digit
		}
		followsDigit = text[index] != '_'
	}
	if !followsDigit {
		return 0, ErrSyntax
	}
	return number, nil
}

func withoutPrefix(text string) (digits string, base int) {
	if len(text) < 2 || text[0] != '0' {
		return text, 10
	}
	if len(text) > 2 {
		switch text[1] {
		case 'b', 'B':
			return text[2:], 2
		case 'o', 'O':
			return text[2:], 8
		case 'x', 'X':
			return text[2:], 16
		}
	}
	return text[1:], 8
}

func digitValue(character byte) uint64 {
	if character-'0' <= 9 {
		return uint64(character - '0')
	}
	return uint64(character|' '-'a') + 10
}

func Unquote(text string) (string, error) {
	if len(text) < 2 || text[0] != text[len(text)-1] {
		return "", ErrSyntax
	}
	quote, rest, result := text[0], text[1:len(text)-1], []byte{}
	for len(rest) > 0 {
		size := 1
		switch {
		case rest[0] == quote || rest[0] == '\n' && quote != '`':
			size = 0
		case rest[0] == '\\' && quote != '`':
			result, size = unescape(result, rest, quote)
		case rest[0] != '\r' || quote != '`':
			result = append(result, rest[0])
		}
		if size == 0 {
			return "", ErrSyntax
		}
		rest = rest[size:]
	}
	if quote == '"' || quote == '`' || quote == '\'' && len([]rune(string(result))) == 1 {
		return string(result), nil
	}
	return "", ErrSyntax
}

// unescape appends what the escape at the start of a text means. Its size is zero if it is bad.
func unescape(to []byte, text string, quote byte) ([]byte, int) {
	if len(text) < 2 {
		return to, 0
	}
	for index, letter := range []byte{'a', 'b', 'f', 'n', 'r', 't', 'v', '\\', quote} {
		if text[1] == letter {
			return append(to, ("\a\b\f\n\r\t\v\\" + string(quote))[index]), 2
		}
	}
	start, end, base, limit := 2, 4, 16, uint64(0xff)
	switch text[1] {
	case 'x':
	case 'u':
		end, limit = 6, 0xffff
	case 'U':
		end, limit = 10, 0x10ffff
	default:
		start, base = 1, 8
	}
	if len(text) < end {
		return to, 0
	}
	switch code, reason := unsigned(text[start:end], base, limit); {
	case reason != nil:
		return to, 0
	case end == 4:
		return append(to, byte(code)), end
	default:
		return append(to, string(rune(code))...), end
	}
}
