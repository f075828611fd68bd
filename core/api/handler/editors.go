package handler

func (b Backend) editorRoutes(router) {}
