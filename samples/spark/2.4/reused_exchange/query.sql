SELECT a.city, b.manager AS neighbour, concat(b.city, a.manager) AS `both`
FROM retail.stores a JOIN retail.stores b ON a.country = b.country;
