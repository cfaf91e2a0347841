package fmt

import "runtime"

// The greatest width or precision.
const maxNumber = 1000000

// A cursor walks a format and its values.
type cursor struct {
	rest                    string
	values                  []interface{}
	next                    int
	isReordered, isBadIndex bool
}

func (p *printer) format(format string, values []interface{}) int {
	c, mark := &cursor{rest: format, values: values}, runtime.mark()
	for {
		end := 0
		for end < len(c.rest) && c.rest[end] != '%' {
			end++
		}
		runtime.put(c.rest[:end])
		c.rest = c.rest[end:]
		if !c.eat('%') {
			break
		}
		p.readSpec(c)
		p.verb(c)
	}
	if !c.isReordered && c.next < len(values) {
		separator := "%!(EXTRA "
		for _, value := range values[c.next:] {
			runtime.put(separator)
			newPrinter().withType(value)
			separator = ", "
		}
		runtime.put(")")
	}
	return mark
}

func (p *printer) readSpec(c *cursor) {
	spec := runtime.Spec{Precision: -1}
	for isFlag := true; isFlag; {
		switch {
		case c.eat('+'):
			spec.Plus = true
		case c.eat('-'):
			spec.Minus = true
		case c.eat('#'):
			spec.Sharp = true
		case c.eat(' '):
			spec.Space = true
		case c.eat('0'):
			spec.Zero = true
		default:
			isFlag = false
		}
	}
	c.isBadIndex = false
	c.index()
	if !c.eat('*') {
		spec.Width = c.number()
	} else if width, ok := c.star(); !ok {
		spec.Width = -1
		runtime.put("%!(BADWIDTH)")
	} else if spec.Width = width; width < 0 {
		spec.Width, spec.Minus = -width, true
	}
	if len(c.rest) > 1 && c.eat('.') {
		c.index()
		if !c.eat('*') {
			spec.Precision, _ = stated(c.number())
		} else if precision, ok := c.star(); ok && precision >= 0 {
			spec.Precision = precision
		} else {
			runtime.put("%!(BADPREC)")
		}
	}
	c.index()
	spec.Zero = spec.Zero && !spec.Minus
	p.spec = spec
}

func (p *printer) verb(c *cursor) {
	if len(c.rest) == 0 {
		runtime.put("%!(NOVERB)")
		return
	}
	verb, size := runtime.decodeRune(c.rest, 0)
	p.spec.Verb, c.rest = verb, c.rest[size:]
	switch {
	case verb == '%':
		runtime.put("%")
	case c.isBadIndex:
		runtime.put("%!" + string(verb) + "(BADINDEX)")
	case c.next >= len(c.values):
		runtime.put("%!" + string(verb) + "(MISSING)")
	default:
		p.isSyntax, p.hasNames = verb == 'v' && p.spec.Sharp, verb == 'v' && p.spec.Plus
		if verb == 'v' {
			p.spec.Sharp, p.spec.Plus = false, false
		}
		c.next++
		p.argument(c.values[c.next-1])
	}
}

func (c *cursor) eat(wanted byte) bool {
	if len(c.rest) == 0 || c.rest[0] != wanted {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

// number is negative if there are no digits.
func (c *cursor) number() int {
	value, end := 0, 0
	for ; end < len(c.rest) && c.rest[end]-'0' <= 9 && value <= maxNumber; end++ {
		value = 10*value + int(c.rest[end]-'0')
	}
	if c.rest = c.rest[end:]; end == 0 {
		return -1
	}
	return value
}

// index reads [n], if that comes next.
func (c *cursor) index() {
	if !c.eat('[') {
		return
	}
	c.isReordered = true
	if number := c.number(); c.eat(']') && 1 <= number && number <= len(c.values) {
		c.next = number - 1
	} else {
		c.isBadIndex = true
	}
}

// star takes a width or precision from the values.
func (c *cursor) star() (int, bool) {
	if c.next >= len(c.values) {
		return 0, false
	}
	c.next++
	t, address := runtime.Unpack(c.values[c.next-1])
	if t == nil || t.Kind < runtime.Int || t.Kind > runtime.Uintptr {
		return 0, false
	}
	number := int(runtime.Integer(t, address))
	return number, -maxNumber <= number && number <= maxNumber
}
