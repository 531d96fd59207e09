peakgate_add_test(protocol SOURCES codec_test.cc protocol_test.cc LIBRARIES peakgate_client)
