KeyPoint3D[] data
string frame_id
