package handler

func (b Backend) catalogRoutes(router) {}
