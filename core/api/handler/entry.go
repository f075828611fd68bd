package handler

func (b Backend) entryRoutes(router) {}
