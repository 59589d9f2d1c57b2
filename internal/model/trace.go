package model

import "strings"

// traceparentShape has an x for each lower-case hex digit.
const traceparentShape = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx"

// TraceID gives the trace id in a W3C traceparent header, or "" if that is not valid.
func TraceID(traceparent string) string {
	if len(traceparent) != len(traceparentShape) {
		return ""
	}
	for i, c := range []byte(traceparent) {
		if '0' <= c && c <= '9' || 'a' <= c && c <= 'f' {
			c = 'x'
		} else if c != '-' {
			return ""
		}
		if c != traceparentShape[i] {
			return ""
		}
	}
	version, trace, parent := traceparent[:2], traceparent[3:35], traceparent[36:52]
	if version == "ff" || strings.Trim(trace, "0") == "" || strings.Trim(parent, "0") == "" {
		return ""
	}
	return trace
}
