// Offers the threads of a grid one after the other, with x running fastest.
module wk_threads #(parameter [15:0] X = 1, parameter [15:0] Y = 1, parameter [15:0] Z = 1) (
  input  wire        clk,
  input  wire        start,
  input  wire        stop,
  input  wire [31:0] groups_x, groups_y, groups_z,
  output reg         valid,
  input  wire        take,
  output reg  [15:0] local_x, local_y, local_z,
  output reg  [31:0] group_x, group_y, group_z
);
  wire [31:0] next_x = group_x + 32'd1;
  wire [31:0] next_y = group_y + 32'd1;
  wire [31:0] next_z = group_z + 32'd1;

  // Each says that this is the last thread of such a run.
  wire row = X == 1 || local_x == X - 16'd1;
  wire plane = row && (Y == 1 || local_y == Y - 16'd1);
  wire group = plane && (Z == 1 || local_z == Z - 16'd1);
  wire group_row = group && next_x == groups_x;
  wire group_plane = group_row && next_y == groups_y;
  wire grid = group_plane && next_z == groups_z;

  always @(posedge clk) begin
    if (start) begin
      {local_x, local_y, local_z} <= 48'd0;
      {group_x, group_y, group_z} <= 96'd0;
      valid <= groups_x != 0 && groups_y != 0 && groups_z != 0;
    end else if (valid && take) begin
      local_x <= row ? 16'd0 : local_x + 16'd1;
      if (row) local_y <= plane ? 16'd0 : local_y + 16'd1;
      if (plane) local_z <= group ? 16'd0 : local_z + 16'd1;
      if (group) group_x <= group_row ? 32'd0 : next_x;
      if (group_row) group_y <= group_plane ? 32'd0 : next_y;
      if (group_plane) group_z <= next_z;
      valid <= !grid;
    end
    if (stop) valid <= 1'b0;
  end
endmodule
