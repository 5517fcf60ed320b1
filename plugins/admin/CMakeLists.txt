toolhost_ship_plugin(admin plugin.cpp)
