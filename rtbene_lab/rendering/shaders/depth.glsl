// The shadow map needs depth only.
void main() {}
