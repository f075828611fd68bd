package handler

func (b Backend) questionRoutes(router) {}
