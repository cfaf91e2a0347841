package math

// The library has each of these in Go too. The compiler knows Floor, Ceil and Trunc.
const (
	haveArchExp   = false
	haveArchExp2  = false
	haveArchHypot = false
	haveArchLog   = false
	haveArchMax   = false
	haveArchMin   = false
)
