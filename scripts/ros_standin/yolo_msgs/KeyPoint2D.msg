int32 id
Point2D point
float64 score
