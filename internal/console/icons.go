package console

import "html/template"

// icons are strokes on a 16-unit square. The menu's are named for their pages.
var icons = map[string]string{
	"overview":     "M2.5 13.5v-4M6.2 13.5v-9M9.8 13.5v-6M13.5 13.5v-11",
	"events":       "M9 1.5 3 9h4.5L7 14.5 13 7H8.5z",
	"deliveries":   "M14 2 2 6.5l5 2.5 2.5 5zM14 2 7 9",
	"dead-letters": "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
	"sources":      "M1.5 8H10M7 5l3 3-3 3M9.5 2.5h4v11h-4",
	"routes":       "M1.5 8H5c3 0 2-4 5-4h4M5 8c3 0 2 4 5 4h4M12 2l2 2-2 2M12 10l2 2-2 2",
	"endpoints":    "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0M10 8a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
	"contracts":    "M3.5 1.5h6l3 3v10h-9zM5.8 9.3l1.6 1.6 2.8-3.2",
	"catalogue":    "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
	"consumers":    "M1.5 2.5h13v11h-13zM1.5 6h13M6 6v7.5",
	"tokens":       "M8 11a3 3 0 1 1-6 0 3 3 0 0 1 6 0M7.2 8.8 13.5 2.5M11.5 4.5l2 2",
	"quota":        "M2.8 12.5a6.2 6.2 0 1 1 10.4 0M8 9.5l2.5-3.5",
	"audit":        "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0M8 4.5V8l2.5 1.5",
	"search":       "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.5 10.5 14 14",
	"copy":         "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
	"check":        "M3 8.5 6.5 12 13 4.5",
	"cross":        "M4 4l8 8M12 4l-8 8",
	"plus":         "M8 3v10M3 8h10",
	"arrow":        "M2.5 8h11M9.5 4l4 4-4 4",
	"retry":        "M13.5 8a5.5 5.5 0 1 1-1.7-4L13.5 5.5M13.5 2v3.5H10",
	"pause":        "M5.5 3v10M10.5 3v10",
	"play":         "M4.5 2.5v11l9-5.5z",
	"alert":        "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.01",
	"doctor":       "M1.5 8h3L6.5 3l3 10 2-5h3",
	"lock":         "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
	"switch":       "M5 6l3-3 3 3M5 10l3 3 3-3",
	"theme":        "M13.5 9.5A6 6 0 1 1 6.5 2.5a5 5 0 0 0 7 7",
	"leave":        "M6 8h8.5M11.5 5l3 3-3 3M6.5 2.5h-4v11h4",
}

func icon(name string) template.HTML {
	return template.HTML(`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="` + icons[name] + `"/></svg>`)
}
