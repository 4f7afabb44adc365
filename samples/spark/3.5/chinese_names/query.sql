INSERT INTO mart.city_points
SELECT `城市`, sum(`积分`), count(`会员号`) FROM retail.members WHERE `姓名` <> '测试' GROUP BY `城市`;
