target_sources(peakgate_cli_commands PRIVATE
  annotations.cc change_plot.cc gather.cc history.cc history_plot.cc html_page.cc html_parts.cc
  json_report.cc junit.cc markdown.cc report_command.cc roofline.cc roofline_plot.cc)
