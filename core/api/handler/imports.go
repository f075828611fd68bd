package handler

func (b Backend) importRoutes(router) {}
