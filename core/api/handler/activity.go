package handler

func (b Backend) activityRoutes(router) {}
