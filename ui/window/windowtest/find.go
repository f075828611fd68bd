package windowtest

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/widget"

	"patchbay/ui/window/kit"
)

// walk visits what is shown, in order, and looks inside an object if visit returns true.
func walk(object fyne.CanvasObject, visit func(fyne.CanvasObject) bool) {
	if !object.Visible() || !visit(object) {
		return
	}
	for _, child := range children(object) {
		walk(child, visit)
	}
}

func children(object fyne.CanvasObject) []fyne.CanvasObject {
	switch object := object.(type) {
	case *fyne.Container:
		return object.Objects
	case fyne.Widget:
		return test.WidgetRenderer(object).Objects()
	}
	return nil
}

// Find returns what is shown of one type, without looking inside it.
func Find[T any](root fyne.CanvasObject) []T {
	var found []T
	walk(root, func(object fyne.CanvasObject) bool {
		match, ok := object.(T)
		if ok {
			found = append(found, match)
		}
		return !ok
	})
	return found
}

// TextsOf returns the texts shown within an object, whole even where they wrap or are cut short.
func TextsOf(root fyne.CanvasObject) []string {
	var texts []string
	walk(root, func(object fyne.CanvasObject) bool {
		switch object := object.(type) {
		case *kit.Label:
			texts = append(texts, object.Text())
		case *widget.Label:
			texts = append(texts, object.Text)
		case *canvas.Text:
			texts = append(texts, object.Text)
		case *kit.Entry:
			if object.Password || object.Text == "" {
				return true
			}
			texts = append(texts, object.Text)
		case interface{ VisibleText() []string }:
			texts = append(texts, object.VisibleText()...)
		default:
			return true
		}
		return false
	})
	return texts
}

// layOut does what the real driver does before each frame: it lays out again
// whatever holds something whose least size has changed.
func (s *Screen) layOut() {
	seen := map[fyne.CanvasObject]fyne.Size{}
	var settle func(fyne.CanvasObject) (changed bool)
	settle = func(object fyne.CanvasObject) bool {
		last, known := s.least[object]
		if !object.Visible() {
			return known
		}
		inside := false
		for _, child := range children(object) {
			inside = settle(child) || inside
		}
		if box, ok := object.(*fyne.Container); ok && inside && box.Layout != nil {
			box.Layout.Layout(box.Objects, box.Size())
		} else if control, ok := object.(fyne.Widget); ok && inside {
			test.WidgetRenderer(control).Layout(control.Size())
		}
		seen[object] = object.MinSize()
		return !known || last != seen[object]
	}
	for _, layer := range s.layers() {
		settle(layer)
	}
	s.least = seen
}
