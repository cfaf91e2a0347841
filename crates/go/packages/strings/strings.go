// Package strings searches, splits, joins and changes UTF-8 text.
package strings

import (
	"errors"
	"runtime"
)

func Compare(a, b string) int               { return runtime.compareStrings(a, b) }
func Contains(s, part string) bool          { return Index(s, part) >= 0 }
func ContainsAny(s, set string) bool        { return IndexAny(s, set) >= 0 }
func ContainsRune(s string, code rune) bool { return IndexRune(s, code) >= 0 }
func EqualFold(a, b string) bool            { return ToLower(ToUpper(a)) == ToLower(ToUpper(b)) }
func HasPrefix(s, part string) bool         { return len(s) >= len(part) && s[:len(part)] == part }
func HasSuffix(s, part string) bool         { return len(s) >= len(part) && s[len(s)-len(part):] == part }
func IndexAny(s, set string) int            { return IndexFunc(s, within(set)) }
func IndexByte(s string, b byte) int        { return Index(s, string([]byte{b})) }
func LastIndexAny(s, set string) int        { return LastIndexFunc(s, within(set)) }
func LastIndexByte(s string, b byte) int    { return LastIndex(s, string([]byte{b})) }

func within(set string) func(rune) bool {
	return func(code rune) bool { return ContainsRune(set, code) }
}

func Index(s, part string) int {
	for start := 0; start+len(part) <= len(s); start++ {
		if len(part) == 0 || s[start] == part[0] && s[start:start+len(part)] == part {
			return start
		}
	}
	return -1
}

func LastIndex(s, part string) int {
	start := len(s)
	for start >= 0 && !HasPrefix(s[start:], part) {
		start--
	}
	return start
}

func IndexRune(s string, wanted rune) int {
	for index, code := range s {
		if code == wanted {
			return index
		}
	}
	return -1
}

func IndexFunc(s string, test func(rune) bool) int {
	for index, code := range s {
		if test(code) {
			return index
		}
	}
	return -1
}

func LastIndexFunc(s string, test func(rune) bool) int {
	for len(s) > 0 {
		code, start := last(s)
		if test(code) {
			return start
		}
		s = s[:start]
	}
	return -1
}

// last gives the last character of a text, and where that starts.
func last(s string) (rune, int) {
	for start := len(s) - 1; start >= 0 && start >= len(s)-4; start-- {
		if code, end := runtime.decodeRune(s, start); s[start]&0xc0 != 0x80 && end == len(s) {
			return code, start
		}
	}
	return '\ufffd', len(s) - 1
}

func Count(s, part string) (count int) {
	if part == "" {
		return len([]rune(s)) + 1
	}
	for start := Index(s, part); start >= 0; start = Index(s, part) {
		s, count = s[start+len(part):], count+1
	}
	return count
}

func Cut(s, separator string) (before, after string, found bool) {
	if start := Index(s, separator); start >= 0 {
		return s[:start], s[start+len(separator):], true
	}
	return s, "", false
}

func Split(s, separator string) []string             { return split(s, separator, 0, -1) }
func SplitN(s, separator string, limit int) []string { return split(s, separator, 0, limit) }
func SplitAfter(s, separator string) []string        { return SplitAfterN(s, separator, -1) }
func SplitAfterN(s, separator string, limit int) []string {
	return split(s, separator, len(separator), limit)
}

func split(s, separator string, kept, limit int) []string {
	if limit == 0 {
		return nil
	}
	count := Count(s, separator) + 1
	if separator == "" {
		count -= 2
	}
	if limit > 0 && limit < count {
		count = limit
	}
	parts := make([]string, count)
	for index := range parts {
		end := Index(s, separator)
		if separator == "" {
			_, end = runtime.decodeRune(s, 0)
		}
		if parts[index] = s; index < count-1 {
			parts[index], s = s[:end+kept], s[end+len(separator):]
		}
	}
	return parts
}

func isSpace(code rune) bool {
	return code == ' ' || '\t' <= code && code <= '\r' || '\u2000' <= code && code <= '\u200a' ||
		code > 0x7f && ContainsRune("\u0085\u00a0\u1680\u2028\u2029\u202f\u205f\u3000", code)
}

func Fields(s string) []string { return FieldsFunc(s, isSpace) }

func FieldsFunc(s string, separates func(rune) bool) []string {
	fields := []string{}
	for s = TrimLeftFunc(s, separates); s != ""; s = TrimLeftFunc(s, separates) {
		end := IndexFunc(s, separates)
		if end < 0 {
			end = len(s)
		}
		fields, s = append(fields, s[:end]), s[end:]
	}
	return fields[:len(fields):len(fields)]
}

func Join(parts []string, separator string) string {
	mark := runtime.mark()
	for index, part := range parts {
		if index > 0 {
			runtime.put(separator)
		}
		runtime.put(part)
	}
	return runtime.take(mark)
}

func Repeat(s string, count int) string {
	if count < 0 {
		panic("strings: negative Repeat count")
	}
	bytes := make([]byte, 0, len(s)*count)
	for len(bytes) < cap(bytes) {
		bytes = append(bytes, s...)
	}
	return string(bytes)
}

func ReplaceAll(s, old, new string) string { return Replace(s, old, new, -1) }

func Replace(s, old, new string, limit int) string {
	switch {
	case limit == 0:
		return s
	case old == "" && s == "":
		return new
	case old == "" && (limit < 0 || limit > len([]rune(s))):
		return new + Join(Split(s, ""), new) + new
	case old == "":
		return new + Join(SplitN(s, "", limit), new)
	case limit > 0:
		limit++
	}
	return Join(SplitN(s, old, limit), new)
}

func Map(change func(rune) rune, s string) string {
	var result Builder
	for _, code := range s {
		if code = change(code); code >= 0 {
			result.WriteRune(code)
		}
	}
	return result.String()
}

func ToLower(s string) string {
	return Map(func(r rune) rune { return runtime.changeCase(r, false) }, s)
}
func ToUpper(s string) string {
	return Map(func(r rune) rune { return runtime.changeCase(r, true) }, s)
}
func ToTitle(s string) string { return ToUpper(s) }

func Title(s string) string {
	isStart := true
	return Map(func(code rune) rune {
		if isStart {
			code = runtime.changeCase(code, true)
		}
		isWord := code == '_' || '0' <= code && code <= '9' || 'a' <= code|' ' && code|' ' <= 'z'
		isStart = isSpace(code) || code <= 0x7f && !isWord
		return code
	}, s)
}

func Trim(s, set string) string      { return TrimFunc(s, within(set)) }
func TrimLeft(s, set string) string  { return TrimLeftFunc(s, within(set)) }
func TrimRight(s, set string) string { return TrimRightFunc(s, within(set)) }
func TrimSpace(s string) string      { return TrimFunc(s, isSpace) }
func TrimFunc(s string, test func(rune) bool) string {
	return TrimRightFunc(TrimLeftFunc(s, test), test)
}

func TrimLeftFunc(s string, test func(rune) bool) string {
	for index, code := range s {
		if !test(code) {
			return s[index:]
		}
	}
	return ""
}

func TrimRightFunc(s string, test func(rune) bool) string {
	for len(s) > 0 {
		code, start := last(s)
		if !test(code) {
			break
		}
		s = s[:start]
	}
	return s
}

func TrimPrefix(s, part string) string {
	if HasPrefix(s, part) {
		return s[len(part):]
	}
	return s
}

func TrimSuffix(s, part string) string {
	if HasSuffix(s, part) {
		return s[:len(s)-len(part)]
	}
	return s
}

// A Builder only appends, so the strings that it has given out can share its bytes.
type Builder struct{ bytes []byte }

func (b *Builder) Len() int { return len(b.bytes) }
func (b *Builder) Cap() int { return cap(b.bytes) }
func (b *Builder) Reset()   { b.bytes = nil }

func (b *Builder) String() string {
	if len(b.bytes) == 0 {
		return ""
	}
	return runtime.stringAt(rawPointer(&b.bytes[0]), len(b.bytes))
}

func (b *Builder) Grow(count int) {
	if count > cap(b.bytes)-len(b.bytes) {
		b.bytes = append(make([]byte, 0, 2*cap(b.bytes)+count), b.bytes...)
	}
}

func (b *Builder) Write(bytes []byte) (int, error) {
	b.bytes = append(b.bytes, bytes...)
	return len(bytes), nil
}

func (b *Builder) WriteString(s string) (int, error) {
	b.bytes = append(b.bytes, s...)
	return len(s), nil
}

func (b *Builder) WriteByte(one byte) error {
	b.bytes = append(b.bytes, one)
	return nil
}

func (b *Builder) WriteRune(code rune) (int, error) {
	if uint32(code) < 0x80 {
		return 1, b.WriteByte(byte(code))
	}
	return b.WriteString(string(code))
}

type Replacer struct{ pairs []string }

func NewReplacer(pairs ...string) *Replacer {
	if len(pairs)%2 != 0 {
		panic("strings.NewReplacer: odd argument count")
	}
	return &Replacer{append([]string(nil), pairs...)}
}

func (r *Replacer) Replace(s string) string {
	mark, followsEmpty := runtime.mark(), false
next:
	for {
		for index := 0; index < len(r.pairs); index += 2 {
			if old := r.pairs[index]; HasPrefix(s, old) && !(old == "" && followsEmpty) {
				runtime.put(r.pairs[index+1])
				s, followsEmpty = s[len(old):], old == ""
				continue next
			}
		}
		if s == "" {
			return runtime.take(mark)
		}
		runtime.put(s[:1])
		s, followsEmpty = s[1:], false
	}
}

var endOfFile = errors.New("EOF")

type Reader struct {
	text string
	next int
}

func NewReader(s string) *Reader { return &Reader{text: s} }

func (r *Reader) Len() int    { return len(r.text) - r.next }
func (r *Reader) Size() int64 { return int64(len(r.text)) }

func (r *Reader) Read(buffer []byte) (int, error) {
	if r.Len() == 0 {
		return 0, endOfFile
	}
	count := copy(buffer, r.text[r.next:])
	r.next += count
	return count, nil
}

func (r *Reader) ReadByte() (byte, error) {
	if r.Len() == 0 {
		return 0, endOfFile
	}
	r.next++
	return r.text[r.next-1], nil
}

func (r *Reader) ReadRune() (code rune, size int, err error) {
	if r.Len() == 0 {
		return 0, 0, endOfFile
	}
	code, size = runtime.decodeRune(r.text[r.next:], 0)
	r.next += size
	return code, size, nil
}
